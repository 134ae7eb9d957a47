#include "strategy.hpp"

#include <iostream>

#include <weir/weir.hpp>

void print_bar(const char* module) {
  auto runtime = weir::Runtime::compile({{
      .name = "desk",
      .sql = "CREATE INPUT STREAM Tape (time timestamp, symbol string, price double, size long) TIME time;"
             "LOAD MODULE '" +
             std::string(module) + "' AS bars INPUT Trades = Tape;",
  }});
  const auto bars = runtime.subscribe("desk/bars/Bars", [](const weir::Row& bar) {
    std::cout << bar.text("symbol") << ' ' << bar.get<double>("high") << '\n';
  });
  const auto trades = runtime.input("desk/Tape");
  runtime.start();
  weir::Row trade = runtime.new_row("desk/Tape");
  trade.set("time", weir::Timestamp());
  trade.set("symbol", "ACME");
  for (const double price : {20.5, 20.25}) {
    trade.set("price", price);
    trades.push(trade);
  }
  runtime.finish();
}

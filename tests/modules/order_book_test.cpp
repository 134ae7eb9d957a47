// Compares the order book module with a model that keeps a plain list of orders. tests/sql/order_book.test
// has examples.
#include <algorithm>
#include <map>
#include <random>

#include <fmt/core.h>

#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Message {
  std::string symbol;
  std::string action;
  std::int64_t order_id;
  std::string side;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(Message, symbol, action, order_id, side, price, size)

class Model {
 public:
  /// Applies a message to the book. Returns false if the message is invalid.
  bool take(const Message& message) {
    const auto order = std::ranges::find_if(orders_, [&](const Message& resting) {
      return resting.symbol == message.symbol && resting.order_id == message.order_id;
    });
    if (message.action == "add") {
      if (order != orders_.end() || message.size == 0) return false;
      orders_.push_back(message);
    } else if (message.action == "modify") {
      if (order == orders_.end() || order->side != message.side) return false;
      *order = message;
    } else {
      if (order == orders_.end() || order->side != message.side || message.size > order->size) return false;
      order->size -= message.size;
    }
    std::erase_if(orders_, [](const Message& resting) { return resting.size == 0; });
    return true;
  }

  std::string levels(const std::string& symbol, std::size_t depth) const {
    return side(symbol, "buy", depth) + side(symbol, "sell", depth);
  }

 private:
  std::string side(const std::string& symbol, const std::string& side, std::size_t depth) const {
    Lines levels;
    for (int step = 0; step < 8 && levels.size() < depth; ++step) {
      const double price = side == "buy" ? 4 - step : step - 3;
      std::int64_t size = 0;
      std::int64_t count = 0;
      for (const Message& order : orders_) {
        if (order.symbol != symbol || order.side != side || order.price != price) continue;
        size += order.size;
        ++count;
      }
      if (count != 0)
        levels.push_back(fmt::format(R"({{"price":{},"size":{},"orders":{}}})", price, size, count));
    }
    return "[" + joined(levels, ",") + "]";
  }

  std::vector<Message> orders_;
};

Project new_book() {
  return Project::compile(
      "CREATE INPUT STREAM Feed (symbol string, action string, order_id long, side string, price double, "
      "size long);"
      "LOAD MODULE 'order_book' AS book INPUT Messages = Feed PARAMETERS depth = 3;",
      {.log = [](LogLevel, std::string_view) {}});
}

TEST_CASE("the order book emits its levels exactly when a model's levels change, also across saves") {
  std::minstd_rand dice;
  const auto any_of = [&](const Lines& choices) { return choices[dice() % choices.size()]; };
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(dice() % limit); };
  Model model;
  std::string saved = new_book().save();
  for (int round = 0; round < 50; ++round) {
    Project project = new_book();
    project.restore(saved);
    std::string emitted;
    const auto levels = project.subscribe(
        "book/Levels", [&](const Row& row) { emitted += row.text("bids") + row.text("asks"); });
    const auto best = project.subscribe("book/Best", [&](const Row&) { emitted += "best "; });
    for (int step = 0; step < 200; ++step) {
      const Message message{any_of({"ACME", "BOLT"}),
                            any_of({"add", "add", "modify", "cancel", "execute"}),
                            below(16),
                            any_of({"buy", "sell"}),
                            static_cast<double>(below(8) - 3),
                            below(4)};
      const auto tops = [&] {
        std::string text = model.levels(message.symbol, 1);
        for (std::size_t at = 0; (at = text.find("orders")) != std::string::npos;)
          text.erase(at, text.find('}', at) - at);
        return text;
      };
      const std::string before = model.levels(message.symbol, 3);
      const std::string tops_before = tops();
      const std::uint64_t failures = project.counts().failed + (model.take(message) ? 0 : 1);
      const std::string after = model.levels(message.symbol, 3);
      emitted.clear();
      project.input<Message>("Feed").push(message);
      REQUIRE(project.counts().failed == failures);
      REQUIRE(emitted == (tops() == tops_before ? "" : "best ") + (after == before ? "" : after));
    }
    saved = project.save();
  }
}

struct Level {
  double price;
  std::int64_t size;

  bool operator==(const Level&) const = default;
};
WEIR_FIELDS(Level, price, size)

struct Asks {
  std::vector<Level> asks;
};
WEIR_FIELDS(Asks, asks)

TEST_CASE("a book of a thousand levels shows the right ones as it fills, and as it drains from the best") {
  std::minstd_rand dice;
  Project project = new_book();
  std::vector<Level> shown;
  const auto levels = project.subscribe<Asks>("book/Levels", [&](const Asks& row) { shown = row.asks; });
  const Input<Message> feed = project.input<Message>("Feed");
  std::multimap<double, std::int64_t> orders;
  const auto send = [&](const char* action, std::int64_t id, double price) {
    feed.push({"ACME", action, id, "sell", price, 1});
    std::vector<Level> expected;
    for (auto order = orders.begin(); order != orders.end() && expected.size() < 3;
         order = orders.upper_bound(order->first))
      expected.push_back({order->first, static_cast<std::int64_t>(orders.count(order->first))});
    REQUIRE(shown == expected);
  };
  const auto any_price = [&] { return static_cast<double>(dice() % 1000); };
  for (std::int64_t id = 0; id < 2000; ++id) send("add", id, orders.emplace(any_price(), id)->first);
  while (!orders.empty()) {
    const auto somewhere = orders.lower_bound(any_price());
    const bool moves = somewhere != orders.end() && dice() % 3 == 0;
    const std::int64_t id = orders.extract(moves ? somewhere : orders.begin()).mapped();
    moves ? send("modify", id, orders.emplace(any_price(), id)->first) : send("cancel", id, 0);
  }
  CHECK(project.counts().failed == 0);
}

}  // namespace
}  // namespace weir::testing

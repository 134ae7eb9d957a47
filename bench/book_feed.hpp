// The order-by-order messages that the benchmark of the order book uses as input.
#pragma once

#include <string>
#include <vector>

#include "weir/weir.hpp"

namespace weir::bench {

struct BookMessage {
  Timestamp time;
  std::string_view symbol;
  std::string_view action;
  std::int64_t order_id;
  std::string_view side;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(BookMessage, time, symbol, action, order_id, side, price, size)

/// Messages for a few symbols, from a fixed seed. Most orders are near the best price, and are soon
/// cancelled.
std::vector<BookMessage> generated_book_feed();
/// Reads a LOBSTER message file. It leaves out hidden executions, and the orders that were added before the
/// file begins.
std::vector<BookMessage> lobster_feed(const std::string& path);

}  // namespace weir::bench

// The standard module order_book, which is a native module, and the rows that it reads and writes.
#pragma once

#include <weir/fields.hpp>
#include <weir/module.hpp>

#include "limit_book.hpp"

namespace weir::modules {

WEIR_FIELDS(PriceLevel, price, size, orders)

struct BookMessage {
  std::string_view symbol;
  std::string_view action;
  std::int64_t order_id;
  std::optional<std::string_view> side;
  std::optional<double> price;
  std::optional<std::int64_t> size;
};
WEIR_FIELDS(BookMessage, symbol, action, order_id, side, price, size)

struct BookTop {
  std::string_view symbol;
  std::optional<double> bid = {};
  std::optional<std::int64_t> bid_size = {};
  std::optional<double> ask = {};
  std::optional<std::int64_t> ask_size = {};
};
WEIR_FIELDS(BookTop, symbol, bid, bid_size, ask, ask_size)

struct BookLevels {
  std::string_view symbol;
  std::vector<PriceLevel> bids;
  std::vector<PriceLevel> asks;
};
WEIR_FIELDS(BookLevels, symbol, bids, asks)

struct SavedOrder {
  std::string_view symbol;
  std::int64_t order_id;
  bool is_buy;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(SavedOrder, symbol, order_id, is_buy, price, size)

/// Keeps a limit order book for each symbol from an order-by-order feed, and emits its best levels whenever
/// they change. It matches no orders itself, so a crossed feed results in a crossed book.
class OrderBook {
 public:
  static constexpr std::string_view kDeclarations = R"(
    CREATE PARAMETER depth int = 5;
    CREATE SCHEMA Level (price double, size long, orders long);
    CREATE INPUT STREAM Messages (symbol string NOT NULL, action string NOT NULL, order_id long NOT NULL,
                                  side string, price double, size long);
    CREATE STREAM NewBest (symbol string, bid double, bid_size long, ask double, ask_size long);
    CREATE STREAM NewLevels (symbol string, bids Level[], asks Level[]);
    CREATE OUTPUT STREAM Best AS SELECT now() AS time, * FROM NewBest;
    CREATE OUTPUT STREAM Levels AS SELECT now() AS time, * FROM NewLevels;
  )";

  explicit OrderBook(ModuleContext& context);

 private:
  struct SymbolHash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  void on_message(const BookMessage& message);
  /// Makes the book if there is none.
  LimitBook& book_of(std::string_view symbol);
  /// `rank` is the best rank of the levels that have changed.
  void emit_change(std::string_view symbol, const LimitBook& book, std::size_t rank);
  void save(const ModuleOutput<SavedOrder>& saved) const;
  void restore(const SavedOrder& order);

  std::size_t depth_;
  ModuleOutput<BookTop> best_;
  ModuleOutput<BookLevels> levels_;
  boost::unordered_flat_map<std::string, LimitBook, SymbolHash, std::equal_to<>> books_;
  /// A member only so that its memory is reused.
  BookLevels levels_row_;
};

}  // namespace weir::modules

#include "order_book.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <weir/error.hpp>

namespace weir::modules {
namespace {

/// Compares in any case. `word` has only small letters.
[[gnu::always_inline]] inline bool is_word(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  return std::memcmp(text.data(), word.data(), word.size()) == 0 ||
         std::ranges::equal(text, word, {}, [](char letter) { return letter | ('a' - 'A'); });
}

[[noreturn]] void refuse(const char* fault) { throw Error(fault); }

void require(bool holds, const char* fault) {
  if (!holds) [[unlikely]]
    refuse(fault);
}

std::size_t depth_of(ModuleContext& context) {
  const auto depth = context.parameter<std::int32_t>("depth");
  require(depth >= 1, "depth must be at least 1");
  return static_cast<std::size_t>(depth);
}

Side side_of(std::string_view text) {
  if (is_word(text, "buy") || is_word(text, "b")) return Side::Buy;
  require(is_word(text, "sell") || is_word(text, "s"), "the side must be buy, sell, B or S");
  return Side::Sell;
}

/// Returns the order as the message changes it. `resting` is the order in the book, or null if there is none.
RestingOrder changed_order(const BookMessage& message, const RestingOrder* resting) {
  const auto& [symbol, action, id, side, price, size] = message;
  require(size.value_or(0) >= 0, "the size cannot be negative");
  const bool adds = is_word(action, "add");
  const bool reduces = !adds && (is_word(action, "cancel") || is_word(action, "execute"));
  require(adds || reduces || is_word(action, "modify"), "the action must be add, modify, cancel or execute");
  require(reduces || std::isfinite(price.value_or(0)), "the price must be a finite number");
  if (adds) {
    require(resting == nullptr, "the book has an order with that id already");
    require(side && price && size > 0, "an add needs a side, a price and a size above 0");
    return {side_of(*side), *price + 0.0, *size};  // The sum turns -0 into 0, which shares its level.
  }
  require(resting != nullptr, "the book has no order with that id");
  require(!side || side_of(*side) == resting->side, "the order is on the other side");
  if (reduces) {
    require(size <= resting->size, "the size is more than is left of the order");
    return {resting->side, resting->price, resting->size - size.value_or(resting->size)};
  }
  return {resting->side, price.value_or(resting->price) + 0.0, size.value_or(resting->size)};
}

BookTop top_of(std::string_view symbol, const LimitBook& book) {
  BookTop top{symbol};
  if (const Ladder& bids = book.ladder(Side::Buy); !bids.empty())
    std::tie(top.bid, top.bid_size) = std::pair(bids.best().price, bids.best().size);
  if (const Ladder& asks = book.ladder(Side::Sell); !asks.empty())
    std::tie(top.ask, top.ask_size) = std::pair(asks.best().price, asks.best().size);
  return top;
}

}  // namespace

OrderBook::OrderBook(ModuleContext& context)
    : depth_(depth_of(context)),
      best_(context.output<BookTop>("NewBest")),
      levels_(context.output<BookLevels>("NewLevels")) {
  context.on_row<BookMessage>("Messages", [this](const BookMessage& message) { on_message(message); });
  context.state<SavedOrder>("orders", std::bind_front(&OrderBook::save, this),
                            std::bind_front(&OrderBook::restore, this));
}

void OrderBook::on_message(const BookMessage& message) {
  const auto known = books_.find(message.symbol);
  if (known == books_.end()) {
    const RestingOrder order = changed_order(message, nullptr);
    LimitBook& book = book_of(message.symbol);
    return emit_change(message.symbol, book, book.add(message.order_id, order));
  }
  LimitBook& book = known->second;
  const auto resting = book.find(message.order_id);
  const bool is_new = resting == book.orders().end();
  const RestingOrder order = changed_order(message, is_new ? nullptr : &resting->second);
  emit_change(message.symbol, book,
              is_new ? book.add(message.order_id, order) : book.amend(resting, order.price, order.size));
  if (book.orders().empty()) books_.erase(known);
}

LimitBook& OrderBook::book_of(std::string_view symbol) {
  return books_.try_emplace(std::string(symbol), depth_).first->second;
}

void OrderBook::emit_change(std::string_view symbol, const LimitBook& book, std::size_t rank) {
  if (rank >= depth_) return;
  if (rank == 0) best_.emit_from([&] { return top_of(symbol, book); });
  levels_.emit_from([&]() -> const BookLevels& {
    levels_row_.symbol = symbol;
    book.ladder(Side::Buy).copy_best(levels_row_.bids);
    book.ladder(Side::Sell).copy_best(levels_row_.asks);
    return levels_row_;
  });
}

void OrderBook::save(const ModuleOutput<SavedOrder>& saved) const {
  std::map<std::string_view, const LimitBook*> in_order;
  for (const auto& [symbol, book] : books_) in_order.emplace(symbol, &book);
  for (const auto& [symbol, book] : in_order) {
    for (const auto& [id, order] : std::map(book->orders().begin(), book->orders().end()))
      saved.emit({symbol, id, order.side == Side::Buy, order.price, order.size});
  }
}

void OrderBook::restore(const SavedOrder& order) {
  LimitBook& book = book_of(order.symbol);
  require(std::isfinite(order.price) && order.size > 0 && !book.orders().contains(order.order_id),
          "a saved order of the order book is corrupt");
  book.add(order.order_id, {order.is_buy ? Side::Buy : Side::Sell, order.price, order.size});
}

}  // namespace weir::modules

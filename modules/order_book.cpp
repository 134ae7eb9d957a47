#include "order_book.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/predicate.hpp>

#include <weir/error.hpp>

namespace weir::modules {
namespace {

bool is_word(std::string_view text, std::string_view word) {
  return text == word || boost::iequals(text, word, std::locale::classic());
}

void require(bool holds, const char* fault) {
  if (!holds) throw Error(fault);
}

std::size_t depth_of(ModuleContext& context) {
  const auto depth = context.parameter<std::int32_t>("depth");
  require(depth >= 1, "depth must be at least 1");
  return static_cast<std::size_t>(depth);
}

Side side_of(std::string_view text) {
  if (is_word(text, "buy") || is_word(text, "B")) return Side::Buy;
  require(is_word(text, "sell") || is_word(text, "S"), "the side must be buy, sell, B or S");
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

BookTop top_of(const BookLevels& levels) {
  BookTop top{levels.symbol};
  if (!levels.bids.empty())
    std::tie(top.bid, top.bid_size) = std::pair(levels.bids[0].price, levels.bids[0].size);
  if (!levels.asks.empty())
    std::tie(top.ask, top.ask_size) = std::pair(levels.asks[0].price, levels.asks[0].size);
  return top;
}

}  // namespace

OrderBook::OrderBook(ModuleContext& context)
    : depth_(depth_of(context)),
      best_(context.output<BookTop>("NewBest")),
      levels_(context.output<BookLevels>("NewLevels")) {
  context.on_row<BookMessage>("Messages", std::bind_front(&OrderBook::on_message, this));
  context.state<SavedOrder>("orders", std::bind_front(&OrderBook::save, this),
                            std::bind_front(&OrderBook::restore, this));
}

void OrderBook::on_message(const BookMessage& message) {
  auto book = books_.find(message.symbol);
  const RestingOrder order =
      changed_order(message, book == books_.end() ? nullptr : book->second.find(message.order_id));
  if (book == books_.end()) book = books_.try_emplace(std::string(message.symbol)).first;
  copy_best_levels(book->second, message.symbol, before_);
  book->second.set(message.order_id, order);
  copy_best_levels(book->second, message.symbol, after_);
  if (book->second.orders().empty()) books_.erase(book);

  if (before_.bids == after_.bids && before_.asks == after_.asks) return;
  if (top_of(before_) != top_of(after_)) best_.emit(top_of(after_));
  levels_.emit(after_);
}

void OrderBook::copy_best_levels(const LimitBook& book, std::string_view symbol, BookLevels& levels) const {
  levels.symbol = symbol;
  book.copy_levels(Side::Buy, depth_, levels.bids);
  book.copy_levels(Side::Sell, depth_, levels.asks);
}

void OrderBook::save(const ModuleOutput<SavedOrder>& saved) const {
  for (const auto& [symbol, book] : books_) {
    for (const auto& [id, order] : std::map(book.orders().begin(), book.orders().end()))
      saved.emit({symbol, id, order.side == Side::Buy, order.price, order.size});
  }
}

void OrderBook::restore(const SavedOrder& order) {
  books_[std::string(order.symbol)].set(order.order_id,
                                        {order.is_buy ? Side::Buy : Side::Sell, order.price, order.size});
}

}  // namespace weir::modules

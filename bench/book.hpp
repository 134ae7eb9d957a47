// Times the standard module order_book, and compares it with a hand-written book.
#pragma once

#include <span>

#include "book_feed.hpp"

namespace weir::bench {

/// Compares them with a reader of the best prices, and again with a reader of five levels of each side.
void measure_book(std::span<const BookMessage> feed);

}  // namespace weir::bench

#pragma once

#include <deque>

#include "connectors/network/async.hpp"

namespace weir::server {

/// What waits to be sent to one subscriber. Its pieces are shared with the stream's other subscribers.
struct Outbox {
  using Piece = std::shared_ptr<const std::string>;

  explicit Outbox(const net::Executor& executor) : news(executor) {}

  /// The caller gives the news.
  void add(Piece piece) {
    bytes += size_of(piece);
    pieces.push_back(std::move(piece));
  }

  Piece take() {
    Piece piece = std::move(pieces.front());
    pieces.pop_front();
    bytes -= size_of(piece);
    return piece;
  }

  /// With no reason, all is well.
  void end(std::string reason) {
    if (ending) return;
    ending = std::move(reason);
    if (on_end) on_end();
    source.reset();
    news.notify();
  }

  static std::size_t size_of(const Piece& piece) { return piece->capacity() + 2 * sizeof(std::string); }

  net::Signal news;
  std::deque<Piece> pieces;
  std::size_t bytes = 0;
  /// Set once the subscription is in force: how many rows the stream had had by then.
  std::optional<std::uint64_t> rows_before;
  std::optional<std::string> ending;
  std::function<void()> on_end;
  /// Keeps the rows coming.
  std::shared_ptr<void> source;
};

}  // namespace weir::server

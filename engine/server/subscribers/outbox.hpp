// The queue of encoded rows that wait to be sent to one subscriber.
#pragma once

#include <deque>

#include "connectors/network/async.hpp"

namespace weir::server {

/// The pieces are shared with the stream's other subscribers. Only the network thread uses an Outbox.
struct Outbox {
  using Piece = std::shared_ptr<const std::string>;

  explicit Outbox(const net::IoExecutor& executor) : wakeup(executor) {}

  /// Queues a piece without waking the subscriber. The caller must notify `wakeup`.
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

  /// Ends the subscription. An empty reason means a normal end.
  void end(std::string reason) {
    if (end_reason) return;
    end_reason = std::move(reason);
    if (on_end) on_end();
    broadcaster.reset();
    wakeup.notify();
  }

  static std::size_t size_of(const Piece& piece) { return piece->capacity() + 2 * sizeof(std::string); }

  net::Signal wakeup;
  std::deque<Piece> pieces;
  std::size_t bytes = 0;
  /// The number of rows that the stream had emitted when the subscription started. It is unset until then.
  std::optional<std::uint64_t> rows_before;
  std::optional<std::string> end_reason;
  std::function<void()> on_end;
  /// Keeps the stream's Broadcaster alive.
  std::shared_ptr<void> broadcaster;
};

}  // namespace weir::server

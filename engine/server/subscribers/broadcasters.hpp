#pragma once

#include "runtime/worker/worker.hpp"
#include "server/subscribers/outbox.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

/// Brings the rows of streams to their subscribers. A stream has one channel to this thread for each
/// form, however many they are, and each row is written as text once. A subscriber that falls too far
/// behind is dropped.
class Broadcasters {
 public:
  struct Form {
    Encoding encoding;
    /// The most rows in a second, or 0 for all.
    std::uint64_t sample = 0;

    auto operator<=>(const Form&) const = default;
  };

  Broadcasters(net::Executor executor, std::size_t max_backlog, Log& log)
      : executor_(std::move(executor)), max_backlog_(max_backlog), log_(log) {}

  /// The stream is that of this plan, which the worker need no longer run. `at_start` runs with the project
  /// to itself, at the moment from which the outbox gets the stream's rows.
  std::shared_ptr<Outbox> subscribe(const std::shared_ptr<Worker>& worker,
                                    const std::shared_ptr<const plan::Plan>& plan, plan::StreamId stream,
                                    Form form, const std::function<void()>& at_start = {});
  /// From now on, a project's end is no fault.
  void expect_end() { expects_end_ = true; }
  std::uint64_t dropped() const { return dropped_; }

 private:
  class Tap;
  using Key = std::tuple<std::shared_ptr<const plan::Plan>, plan::StreamId, Form>;

  net::Executor executor_;
  std::size_t max_backlog_;
  Log& log_;
  std::map<Key, std::weak_ptr<Tap>> broadcasters_;
  bool expects_end_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace weir::server

// Fans the rows of streams out to their subscribers, on the network thread.
#pragma once

#include "runtime/worker/worker.hpp"
#include "server/subscribers/outbox.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

/// Why a subscription ends when its project has ended with no failure.
constexpr std::string_view kProjectHasEnded = "the project has ended";

/// A stream has one channel to the network thread for each Form, however many subscribers it has, and each
/// row is encoded once for them all. Each subscriber has its own Outbox, so a slow one puts no backpressure
/// on the project: it is dropped when it falls more than max_backlog behind.
class Broadcasters {
 public:
  /// How a subscriber wants its rows. Subscribers with equal forms share the encoded bytes.
  struct Form {
    Encoding encoding;
    /// The maximum number of rows a second, or 0 for every row.
    std::uint64_t sample = 0;

    auto operator<=>(const Form&) const = default;
  };

  Broadcasters(net::IoExecutor executor, std::size_t max_backlog, Log& log)
      : executor_(std::move(executor)), max_backlog_(max_backlog), log_(log) {}

  /// `stream` is an id in `plan`, which a deploy may since have replaced. `at_start` runs with exclusive
  /// access to the project, at the exact point from which the outbox receives the stream's rows.
  std::shared_ptr<Outbox> subscribe(const std::shared_ptr<Worker>& worker,
                                    const std::shared_ptr<const plan::Plan>& plan, plan::StreamId stream,
                                    Form form, const Worker::Command& at_start = {});
  /// Call this at shutdown: from then on, the end of a project is not reported to subscribers as an error.
  void expect_end() { expects_end_ = true; }
  std::uint64_t dropped() const { return dropped_; }

 private:
  class Broadcaster;
  using Key = std::tuple<std::shared_ptr<const plan::Plan>, plan::StreamId, Form>;

  net::IoExecutor executor_;
  std::size_t max_backlog_;
  Log& log_;
  std::map<Key, std::weak_ptr<Broadcaster>> broadcasters_;
  bool expects_end_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace weir::server

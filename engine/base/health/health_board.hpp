// The Health of all the sources, sinks, stores and cluster links of one project.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "base/health/health.hpp"

namespace weir {

/// Thread-safe. A Health that is retired, or that nobody holds any more, is no longer listed, but a later one
/// with the same names continues its counts. So a deploy sets no counter back.
class HealthBoard {
 public:
  /// `on_change` is called when `take_changes` has something new.
  HealthBoard(std::string project, Log& log, std::function<void()> on_change = {});

  /// A link that also feeds other streams is listed once for each.
  std::shared_ptr<Health> add(ConnectorStatus names, std::set<std::string> other_streams = {});
  /// The status of each link that is in use.
  std::vector<ConnectorStatus> statuses() const;
  /// Like `statuses`, with the links that are no longer in use as Ended.
  std::vector<ConnectorStatus> all_statuses() const;

  bool has_changes() const { return changes_->has_any; }
  /// Returns the changes since the last call, oldest first. Only the latest thousand are kept.
  std::vector<ConnectorStatus> take_changes();

 private:
  struct Link {
    std::shared_ptr<Health> health;
    std::set<std::string> other_streams;
  };
  struct Changes {
    std::mutex mutex;
    std::deque<ConnectorStatus> statuses;
    std::atomic<bool> has_any = false;
  };

  std::string project_;
  Log& log_;
  std::function<void()> on_change_;
  /// Shared with each Health, which may outlive the board.
  std::shared_ptr<Changes> changes_ = std::make_shared<Changes>();

  mutable std::mutex mutex_;
  std::vector<Link> all_;
};

}  // namespace weir

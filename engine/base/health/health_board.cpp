#include "base/health/health_board.hpp"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr std::size_t kMaxChanges = 1000;

bool is_unused(const std::shared_ptr<Health>& health) {
  return health.use_count() == 1 || health->is_retired();
}

template <class Statuses>
void add_for_each_stream(ConnectorStatus status, const std::set<std::string>& other_streams, Statuses& out) {
  out.push_back(status);
  for (const std::string& stream : other_streams) {
    status.stream = stream;
    out.push_back(status);
  }
}

}  // namespace

HealthBoard::HealthBoard(std::string project, Log& log, std::function<void()> on_change)
    : project_(std::move(project)), log_(log), on_change_(std::move(on_change)) {}

std::shared_ptr<Health> HealthBoard::add(ConnectorStatus names, std::set<std::string> other_streams) {
  names.project = project_;
  const std::scoped_lock lock(mutex_);
  // A deploy opens a table's new link before it closes the old one, so the two share their Health.
  const bool is_shared = names.kind == ConnectorStatus::Kind::Store;
  const auto earlier = std::ranges::find_if(all_, [&](const Link& link) {
    if (!is_shared && !is_unused(link.health)) return false;
    const ConnectorStatus status = link.health->status();
    return status.kind == names.kind && status.stream == names.stream && status.peer == names.peer;
  });
  std::shared_ptr<Health> predecessor;
  if (earlier != all_.end()) {
    if (is_shared) return earlier->health;
    predecessor = earlier->health;
    names = predecessor->status();
    all_.erase(earlier);
  }
  const auto record = [changes = changes_, on_change = on_change_,
                       other_streams](const ConnectorStatus& status) {
    {
      const std::scoped_lock changes_lock(changes->mutex);
      add_for_each_stream(status, other_streams, changes->statuses);
      while (changes->statuses.size() > kMaxChanges) changes->statuses.pop_front();
      changes->has_any = true;
    }
    if (on_change) on_change();
  };
  all_.push_back({std::make_shared<Health>(std::move(names), log_, record), std::move(other_streams)});
  if (predecessor) predecessor->pass_gaps_to(all_.back().health);
  return all_.back().health;
}

std::vector<ConnectorStatus> HealthBoard::statuses() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ConnectorStatus> statuses;
  for (const auto& [health, other_streams] : all_) {
    if (!is_unused(health)) add_for_each_stream(health->status(), other_streams, statuses);
  }
  return statuses;
}

std::vector<ConnectorStatus> HealthBoard::all_statuses() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ConnectorStatus> statuses;
  for (const auto& [health, other_streams] : all_) {
    ConnectorStatus status = health->status();
    if (is_unused(health)) {
      status.state = ConnectorStatus::State::Ended;
      status.is_healthy = true;
    }
    add_for_each_stream(std::move(status), other_streams, statuses);
  }
  return statuses;
}

std::vector<ConnectorStatus> HealthBoard::take_changes() {
  const std::scoped_lock lock(changes_->mutex);
  changes_->has_any = false;
  const std::deque<ConnectorStatus> taken = std::exchange(changes_->statuses, {});
  return {taken.begin(), taken.end()};
}

}  // namespace weir

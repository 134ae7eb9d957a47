#include "runtime/worker/connection_reports.hpp"

#include <utility>

#include "formats/utf8.hpp"

namespace weir {

Nanos ConnectionReports::run_changes() {
  const std::shared_ptr<const plan::Plan>& plan = instance_.executor().shared_plan();
  if (!plan->connections) {
    ingress_.reset();
    plan_.reset();
    return kEndOfTime;
  }
  std::vector<ConnectorStatus> statuses;
  // New code may have a statement that has not heard of any link yet.
  if (std::exchange(plan_, plan) != plan) {
    InputRoute route = InputRoute::of_source(plan, *plan->connections, "runtime");
    layout_ = route.source.layout;
    ingress_.emplace(std::move(route), Ingress::Options{}, instance_, clock_);
    board_.take_changes();
    statuses = board_.statuses();
  }
  if (const Nanos now = wall_time(); now >= next_look_) {
    board_.statuses();
    next_look_ = now + kSecond;
  }
  if (statuses.empty() && board_.has_changes()) statuses = board_.take_changes();

  for (const ConnectorStatus& status : statuses) {
    const std::vector<Value> values{std::string(text_of(status.kind)),
                                    status.stream,
                                    as_utf8(status.peer),
                                    std::string(text_of(status.state)),
                                    status.reason.empty() ? Value() : as_utf8(status.reason),
                                    status.since.time_since_epoch().count(),
                                    static_cast<std::int64_t>(status.gaps),
                                    static_cast<std::int64_t>(status.missed_rows)};
    std::vector<std::byte> row(layout_.size());
    layout_.write(row.data(), values);
    ingress_->push(row.data(), ConstraintCheck::Skip);
  }
  return next_look_;
}

}  // namespace weir

#include "runtime/admission/row_admission.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "schema/constraints.hpp"

namespace weir {
namespace {

constexpr std::uint64_t kRowNumberMask = 0xFFFF'FFFF;

std::uint64_t new_tag_prefix() {
  static std::atomic<std::uint64_t> admissions = 0;
  return ++admissions << 32U;
}

// Recounts an accepted row as failed. The executor's latest row error must be that row's.
void count_as_failed(const Executor& executor, std::uint64_t row, PublishAck& ack) {
  --ack.accepted;
  ++ack.failed;
  if (ack.faults.size() >= PublishAck::kMaxFaults) return;
  const std::vector<RecentFault> recent = executor.recent_faults();
  const auto error = std::ranges::find_if(std::views::reverse(recent),
                                          [](const RecentFault& fault) { return fault.stream.empty(); });
  if (error != recent.rend()) ack.faults.push_back({row, error->place, std::nullopt, error->message});
}

}  // namespace

using ClockMove = journal::ClockEvent::Kind;

RowAdmission::RowAdmission(const Executor& executor, plan::InputId input,
                           const journal::SourceDescriptor& source,
                           std::optional<std::vector<Column>> unchecked)
    : port_(executor.port(input)),
      name_(source.name),
      carries_times_(source.carries_times && executor.options().clock == ClockKind::Event),
      tag_prefix_(new_tag_prefix()) {
  const RowLayout layout(executor.plan().schema_of(executor.plan().inputs[input].stream));
  if (unchecked) {
    unchecked_ = std::move(*unchecked);
  } else {
    std::ranges::copy_if(layout.columns(), std::back_inserter(unchecked_), has_constraints);
  }
  if (RowConverter::is_needed(source.layout.schema(), layout.schema()))
    converter_.emplace(source.layout.schema(), layout.schema(), RowConverter::Types::Any);
}

void RowAdmission::reject(Executor& executor, const journal::RowEvent& event, const Rejection& why,
                          PublishAck& ack) const {
  ack.add_reject(event.origin != nullptr ? event.origin->source : name_, why);
  event.origin != nullptr ? executor.reject(port_, event.row, why, *event.origin)
                          : executor.reject(port_, event.row, why, name_);
}

void RowAdmission::run(Executor& executor, const journal::RowEvent& event, PublishAck& ack) {
  if (!converter_) [[likely]]
    return admit(executor, event, ack);
  converted_.reset();
  journal::RowEvent converted = event;
  converted.row = converter_->convert(event.row, converted_);
  if (event.rejection != nullptr || !converter_->unfit_column()) return admit(executor, converted, ack);
  const std::string why =
      "column '" + *converter_->unfit_column() + "' has another type now, which cannot hold its value";
  reject(executor, converted, {RejectCode::Unreadable, why}, ack);
}

void RowAdmission::admit(Executor& executor, const journal::RowEvent& event, PublishAck& ack) {
  if (event.rejection != nullptr) return reject(executor, event, *event.rejection, ack);
  const bool has_time = carries_times_ && event.time != kNoTime;
  const bool lacks_time = !has_time && port_.time && port_.time->is_null(event.row);
  const auto fits = [&](const Column& column) { return meets_constraints(column, event.row); };
  if (lacks_time || !std::ranges::all_of(unchecked_, fits)) [[unlikely]] {
    // Move the clock first, or the reject's time would depend on which watermarks had arrived.
    executor.observe_time(has_time ? event.time : kNoTime);
    ++ack.rejected;
    executor.check_constraints(port_, event.row, name_);
    return;
  }
  const Nanos time = has_time ? event.time : port_.time ? port_.time->load<Nanos>(event.row) : kNoTime;
  const Nanos claimed_time = has_time && event.claimed_time != kNoTime ? event.claimed_time : time;
  if (executor.rejects_as_late(time, event.is_live)) [[unlikely]] {
    const bool is_from_file = event.origin != nullptr && !event.is_live;
    const std::string why =
        executor.late_row_message(claimed_time) + (is_from_file ? "; or give the option sort = true" : "");
    return reject(executor, event, {RejectCode::Late, why}, ack);
  }
  ++ack.accepted;
  const RowMetadata metadata{event.is_live, time, claimed_time, event.priority, name_};
  event.is_live ? push_live(executor, event.row, metadata, ack) : executor.push(port_, event.row, metadata);
}

// Pushes a live row, and counts its row error in `ack`. Errors of the timers that the row fires, and of other
// channels' rows that it releases, are not counted against it.
void RowAdmission::push_live(Executor& executor, const std::byte* row, RowMetadata metadata,
                             PublishAck& ack) const {
  if (metadata.time != kNoTime && !executor.can_run_immediately(metadata.time)) {
    metadata.tag = tag_prefix_ | (ack.rows() & kRowNumberMask);
    const auto on_error = [&](std::uint64_t tag) {
      if ((tag & ~kRowNumberMask) == tag_prefix_) count_as_failed(executor, tag & kRowNumberMask, ack);
    };
    executor.run_due_before(metadata.time, std::cref(on_error));
  }
  const std::uint64_t errors = executor.faults().failed;
  executor.push(port_, row, metadata);
  if (executor.faults().failed != errors) [[unlikely]]
    count_as_failed(executor, ack.rows(), ack);
}

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path) {
  const auto found = std::ranges::find(plan.inputs, plan.find_stream(path),
                                       [](const plan::Input& input) { return std::optional(input.stream); });
  return found == plan.inputs.end() ? std::nullopt
                                    : std::optional<plan::InputId>(found - plan.inputs.begin());
}

void move_clock(Executor& executor, const journal::ClockEvent& event) {
  switch (event.kind) {
    case ClockMove::Observe: return executor.observe_time(event.time);
    case ClockMove::Advance: return executor.advance_to(event.time);
    case ClockMove::RunWaitingRows: return executor.run_waiting_rows();
  }
}

bool moves_clock(const Executor& executor, const journal::ClockEvent& event) {
  if (event.kind == ClockMove::RunWaitingRows) return executor.has_waiting_rows();
  if (event.time == kNoTime) return false;
  const Nanos clock =
      event.kind == ClockMove::Observe ? shifted(event.time, -executor.options().max_delay) : event.time;
  return clock > executor.now() || clock >= executor.next_event();
}

}  // namespace weir

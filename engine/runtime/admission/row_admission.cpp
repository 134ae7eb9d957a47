#include "runtime/admission/row_admission.hpp"

#include <algorithm>
#include <atomic>

#include "schema/constraints.hpp"

namespace weir {
namespace {

constexpr std::uint64_t kRowNumberMask = 0xFFFF'FFFF;

std::uint64_t new_tags() {
  static std::atomic<std::uint64_t> gateways = 0;
  return ++gateways << 32U;
}

// The machine's latest row error is that of this row, which has been counted as accepted.
void count_as_failed(const Machine& machine, std::uint64_t row, Receipt& receipt) {
  --receipt.accepted;
  ++receipt.failed;
  if (receipt.faults.size() >= Receipt::kMostFaults) return;
  const std::vector<RecentFault> recent = machine.recent_faults();
  const auto error = std::find_if(recent.rbegin(), recent.rend(),
                                  [](const RecentFault& fault) { return fault.stream.empty(); });
  if (error != recent.rend()) receipt.faults.push_back({row, error->place, std::nullopt, error->message});
}

}  // namespace

using ClockMove = journal::ClockEvent::Kind;

Gateway::Gateway(const Machine& machine, plan::InputId input, const journal::Way& way,
                 std::optional<std::vector<Column>> unchecked)
    : port_(machine.port(input)),
      name_(way.name),
      brings_times_(way.brings_times && machine.options().clock == ClockKind::Event),
      own_tags_(new_tags()) {
  const RowLayout layout(machine.plan().schema_of(machine.plan().inputs[input].stream));
  if (unchecked) {
    unchecked_ = std::move(*unchecked);
  } else {
    std::ranges::copy_if(layout.columns(), std::back_inserter(unchecked_), has_constraints);
  }
  if (RowConverter::is_needed(way.layout.schema(), layout.schema()))
    converter_.emplace(way.layout.schema(), layout.schema(), RowConverter::Types::Any);
}

void Gateway::reject(Machine& machine, const journal::RowEvent& event, const Rejection& why,
                     Receipt& receipt) const {
  receipt.add_reject(event.origin != nullptr ? event.origin->source : name_, why);
  event.origin != nullptr ? machine.reject(port_, event.row, why, *event.origin)
                          : machine.reject(port_, event.row, why, name_);
}

void Gateway::run(Machine& machine, const journal::RowEvent& event, Receipt& receipt) {
  if (!converter_) [[likely]]
    return admit(machine, event, receipt);
  converted_.reset();
  journal::RowEvent converted = event;
  converted.row = converter_->convert(event.row, converted_);
  if (event.rejection != nullptr || !converter_->unfit_column()) return admit(machine, converted, receipt);
  const std::string why =
      "column '" + *converter_->unfit_column() + "' has another type now, which cannot hold its value";
  reject(machine, converted, {RejectCode::Unreadable, why}, receipt);
}

void Gateway::admit(Machine& machine, const journal::RowEvent& event, Receipt& receipt) {
  if (event.rejection != nullptr) return reject(machine, event, *event.rejection, receipt);
  const bool has_time = brings_times_ && event.time != kNoTime;
  const bool lacks_time = !has_time && port_.time && port_.time->is_null(event.row);
  const auto fits = [&](const Column& column) { return meets_constraints(column, event.row); };
  if (lacks_time || !std::ranges::all_of(unchecked_, fits)) [[unlikely]] {
    // Else the reject's time would depend on which promises had come.
    machine.observe(has_time ? event.time : kNoTime);
    ++receipt.rejected;
    machine.screen(port_, event.row, name_);
    return;
  }
  const Nanos time = has_time ? event.time : port_.time ? port_.time->load<Nanos>(event.row) : kNoTime;
  const Nanos claimed_time = has_time && event.claimed_time != kNoTime ? event.claimed_time : time;
  if (machine.rejects_as_late(time, event.is_live)) [[unlikely]] {
    const bool is_from_file = event.origin != nullptr && !event.is_live;
    const std::string why =
        machine.lateness_of(claimed_time) + (is_from_file ? "; or give the option sort = true" : "");
    return reject(machine, event, {RejectCode::Late, why}, receipt);
  }
  ++receipt.accepted;
  const Arrival arrival{event.is_live, time, claimed_time, event.rank, name_};
  event.is_live ? push_live(machine, event.row, arrival, receipt) : machine.push(port_, event.row, arrival);
}

// The errors of the timers that a row sets off, and of other channels' rows that it releases, are not its
// own.
void Gateway::push_live(Machine& machine, const std::byte* row, Arrival arrival, Receipt& receipt) const {
  if (arrival.time != kNoTime && !machine.runs_at_once(arrival.time)) {
    arrival.tag = own_tags_ | (receipt.rows() & kRowNumberMask);
    const auto on_error = [&](std::uint64_t tag) {
      if ((tag & ~kRowNumberMask) == own_tags_) count_as_failed(machine, tag & kRowNumberMask, receipt);
    };
    machine.make_way_for(arrival.time, std::cref(on_error));
  }
  const std::uint64_t errors = machine.faults().failed;
  machine.push(port_, row, arrival);
  if (machine.faults().failed != errors) [[unlikely]]
    count_as_failed(machine, receipt.rows(), receipt);
}

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path) {
  const auto found = std::ranges::find(plan.inputs, plan.find_stream(path),
                                       [](const plan::Input& input) { return std::optional(input.stream); });
  return found == plan.inputs.end() ? std::nullopt
                                    : std::optional<plan::InputId>(found - plan.inputs.begin());
}

void move_clock(Machine& machine, const journal::ClockEvent& event) {
  switch (event.kind) {
    case ClockMove::Observe: return machine.observe(event.time);
    case ClockMove::Advance: return machine.advance_to(event.time);
    case ClockMove::RunWaitingRows: return machine.run_waiting_rows();
  }
}

bool moves_clock(const Machine& machine, const journal::ClockEvent& event) {
  if (event.kind == ClockMove::RunWaitingRows) return machine.has_waiting_rows();
  if (event.time == kNoTime) return false;
  const Nanos clock =
      event.kind == ClockMove::Observe ? shifted(event.time, -machine.options().max_delay) : event.time;
  return clock > machine.now() || clock >= machine.next_event();
}

}  // namespace weir

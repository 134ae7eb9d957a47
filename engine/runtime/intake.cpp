#include "runtime/intake.hpp"

#include "schema/constraints.hpp"

namespace weir {

void Intake::take(const Batch::Entry& entry, std::uint32_t rank, bool is_live) {
  clock_.hear();
  host_.run_input([&](Machine& machine) {
    const Inflow& inflow = inflows_[rank][entry.binding];
    const Machine::Port& port = machine.port(inflow.input);
    if (entry.rejection != nullptr) return machine.reject(port, entry.row, *entry.rejection, *entry.origin);
    const Nanos time = clock_.is_arrival() ? kNoTime : entry.time;
    const auto fits = [&](const Column& column) { return meets_constraints(column, entry.row); };
    if (!std::ranges::all_of(inflow.unchecked, fits) ||
        (time == kNoTime && port.time && port.time->is_null(entry.row))) [[unlikely]] {
      // Else the reject's time would depend on which promises had come.
      machine.observe(time);
      machine.screen(port, entry.row, inflow.name);
      return;
    }
    const Nanos claimed_time = entry.claimed_time == kNoTime ? time : entry.claimed_time;
    machine.push(port, entry.row, {is_live, time, claimed_time, rank, entry.origin, inflow.name});
  });
}

void Intake::take(const PushedRow& row) {
  constexpr const Arrival& kPushed = detail::Host::kPushed;
  clock_.hear();
  host_.run_input([&](Machine& machine) {
    const Machine::Port& port = machine.port(row.input);
    if (row.may_break_constraints && !machine.screen(port, row.bytes, kPushed.source)) return;
    if (const auto fault = port.time ? clock_.fault_of(port.time->load<Nanos>(row.bytes)) : std::nullopt)
      return machine.reject(port, row.bytes, {RejectCode::Late, *fault}, kPushed.source);
    machine.push(port, row.bytes, kPushed);
  });
}

void Intake::observe(Nanos promise) {
  if (!clock_.is_arrival()) host_.run_input([&](Machine& machine) { machine.observe(promise); });
}

}  // namespace weir

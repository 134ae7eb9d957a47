#include "runtime/intake.hpp"

#include "schema/changes.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

void reject(Machine& machine, const Batch::Entry& entry, InputChannel& from, const Rejection& why) {
  const Inflow& inflow = from.by_binding[entry.binding];
  Receipt& receipt = from.receipt;
  ++receipt.rejected;
  if (receipt.faults.size() < Receipt::kMostFaults) {
    receipt.faults.push_back({receipt.accepted + receipt.rejected,
                              entry.origin != nullptr ? std::string(entry.origin->source) : inflow.name,
                              why.code, std::string(why.message)});
  }
  const Machine::Port& port = machine.port(inflow.input);
  entry.origin != nullptr ? machine.reject(port, entry.row, why, *entry.origin)
                          : machine.reject(port, entry.row, why, inflow.name);
}

void reject_as_late(Machine& machine, const Batch::Entry& entry, InputChannel& from, Nanos time,
                    bool is_live) {
  const bool is_from_file = entry.origin != nullptr && !is_live;
  reject(machine, entry, from,
         {RejectCode::Late,
          machine.lateness_of(time) + (is_from_file ? "; or give the option sort = true" : "")});
}

void copy_change(Machine& machine, const Inflow& inflow, const std::byte* change) {
  const bool removes = inflow.changes[kNewRow].place.is_null(change);
  machine.change_table(*inflow.copied_table, [&](StoredTable& table) {
    std::vector<std::byte> row(table.layout().size());
    copy_columns(inflow.changes[removes ? kOldRow : kNewRow].members, change, table.layout().columns(),
                 row.data());
    removes ? table.remove_like(row.data()) : table.put(row.data());
  });
}

}  // namespace

void Intake::take(const Batch::Entry& entry, InputChannel& from, bool is_live) {
  clock_.hear();
  host_.run_input([&](Machine& machine) { run(machine, entry, from, is_live); });
}

inline void Intake::run(Machine& machine, const Batch::Entry& entry, InputChannel& from, bool is_live) {
  if (entry.rejection != nullptr) return reject(machine, entry, from, *entry.rejection);
  const Inflow& inflow = from.by_binding[entry.binding];
  const Nanos time = clock_.is_arrival() ? kNoTime : entry.time;
  if (inflow.copied_table) [[unlikely]] {
    machine.observe(time);
    return copy_change(machine, inflow, entry.row);
  }
  if (const auto fault = from.is_from_network ? clock_.fault_of(time) : std::nullopt)
    return reject(machine, entry, from, {RejectCode::Late, *fault});
  const Machine::Port& port = machine.port(inflow.input);
  const auto fits = [&](const Column& column) { return meets_constraints(column, entry.row); };
  if (!std::ranges::all_of(inflow.unchecked, fits) ||
      (time == kNoTime && port.time && port.time->is_null(entry.row))) [[unlikely]] {
    // Else the reject's time would depend on which promises had come.
    machine.observe(time);
    machine.screen(port, entry.row, inflow.name);
    return;
  }
  const Nanos claimed_time = entry.claimed_time == kNoTime || time == kNoTime ? time : entry.claimed_time;
  if (machine.rejects_as_late(time, is_live)) [[unlikely]]
    return reject_as_late(machine, entry, from, claimed_time, is_live);
  ++from.receipt.accepted;
  machine.push(port, entry.row, {is_live, time, claimed_time, from.rank, inflow.name});
}

void Intake::take(const PushedRow& row) {
  clock_.hear();
  host_.push(host_.machine().port(row.input), row.bytes, row.may_break_constraints);
}

void Intake::observe(Nanos promise) {
  if (!clock_.is_arrival()) host_.run_input([&](Machine& machine) { machine.observe(promise); });
}

}  // namespace weir

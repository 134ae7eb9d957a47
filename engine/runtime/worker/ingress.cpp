#include "runtime/worker/ingress.hpp"

#include "schema/changes.hpp"

namespace weir {
namespace {

// Keys must not be what stops a project, so they leave its state room to grow.
std::size_t room_for_keys(const Stage& stage) {
  const std::size_t limit = stage.settings().max_memory.value_or(SIZE_MAX);
  return (limit - std::min(limit, stage.machine().state_bytes())) / 2;
}

void copy_change(Machine& machine, const Inflow& inflow, const std::byte* change) {
  const bool removes = inflow.way.layout[kNewRow].place.is_null(change);
  machine.change_table(*inflow.copied_table, [&](StoredTable& table) {
    std::vector<std::byte> row(table.layout().size());
    copy_columns(inflow.way.layout[removes ? kOldRow : kNewRow].members, change, table.layout().columns(),
                 row.data());
    removes ? table.remove_like(row.data()) : table.put(row.data());
  });
}

}  // namespace

bool Intake::open(InputChannel& input) const {
  const Machine& machine = stage_.machine();
  for (Inflow& inflow : input.by_binding) {
    if (inflow.copied_table || inflow.shown_stream) continue;
    const std::optional<plan::InputId> id = find_input(machine.plan(), inflow.way.input);
    if (!id) return false;
    inflow.gateway = std::make_shared<Gateway>(
        machine, *id, inflow.way, inflow.plan == machine.shared_plan() ? inflow.unchecked : std::nullopt);
  }
  return true;
}

void Intake::take(const Batch::Entry& entry, InputChannel& from, InputMode mode) {
  Inflow& inflow = from.by_binding[entry.binding];
  if (entry.is_notice) [[unlikely]]
    return stage_.recorder()->add(entry.notice(), inflow, from.receipt, room_for_keys(stage_));
  clock_.hear();
  if (inflow.copied_table) [[unlikely]] {
    observe(entry.time);
    return stage_.host()->run_input([&](Machine& machine) { copy_change(machine, inflow, entry.row); });
  }
  if (inflow.shown_stream) [[unlikely]] {
    return stage_.host()->run_input([&](Machine& machine) {
      machine.show(*inflow.shown_stream, entry.row, entry.time, entry.claimed_time);
    });
  }
  const bool is_checked = from.checks_max_ahead && entry.rejection == nullptr && !clock_.is_arrival();
  const std::optional<std::string> fault = is_checked ? clock_.fault_of(entry.time) : std::nullopt;
  if (!fault) return run(entry, entry.rejection, from, mode);
  const Rejection too_early{RejectCode::Late, *fault};
  run(entry, &too_early, from, mode);
}

inline void Intake::run(const Batch::Entry& entry, const Rejection* rejection, InputChannel& from,
                        InputMode mode) {
  const journal::RowEvent event{.rank = from.rank,
                                .is_live = mode == InputMode::Live,
                                .row = entry.row,
                                .time = entry.time,
                                .claimed_time = entry.claimed_time,
                                .origin = entry.origin,
                                .rejection = rejection};
  Inflow& inflow = from.by_binding[entry.binding];
  Receipt& receipt = from.receipt;
  Recorder* const recorder = stage_.recorder();
  if (recorder != nullptr && !recorder->add(event, inflow, receipt)) return;
  const std::uint64_t rejected = receipt.rejected;
  const std::uint64_t failed = receipt.failed;
  stage_.host()->run_input([&](Machine& machine) { inflow.gateway->run(machine, event, receipt); });
  if (recorder != nullptr && receipt.rejected != rejected) recorder->note_reject(inflow);
  if (recorder != nullptr && receipt.failed != failed)
    recorder->note_failures(inflow, receipt.failed - failed);
}

void Intake::take(const PushedRow& row) {
  clock_.hear();
  stage_.host()->push(stage_.machine().port(row.input), row.bytes, row.constraint_check);
}

void Intake::observe(Nanos promise) {
  if (!clock_.is_arrival()) stage_.move_clock({journal::ClockEvent::Kind::Observe, promise});
}

}  // namespace weir

#include "runtime/worker/ingress.hpp"

#include "schema/changes.hpp"

namespace weir {
namespace {

// The memory that Idempotency-Keys may use. They must not be what stops a project, so they leave its state
// room to grow.
std::size_t room_for_keys(const ProjectInstance& instance) {
  const std::size_t limit = instance.settings().max_memory.value_or(SIZE_MAX);
  return (limit - std::min(limit, instance.executor().state_bytes())) / 2;
}

void copy_change(Executor& executor, const InputRoute& route, const std::byte* change) {
  const bool removes = route.source.layout[kNewRow].place.is_null(change);
  executor.change_table(*route.copied_table, [&](StoredTable& table) {
    std::vector<std::byte> row(table.layout().size());
    copy_columns(route.source.layout[removes ? kOldRow : kNewRow].members, change, table.layout().columns(),
                 row.data());
    removes ? table.remove_by_key_of(row.data()) : table.put(row.data());
  });
}

}  // namespace

bool Ingress::open(InputChannel& input) const {
  const Executor& executor = instance_.executor();
  for (InputRoute& route : input.routes) {
    if (route.copied_table || route.shown_stream) continue;
    const std::optional<plan::InputId> id = find_input(executor.plan(), route.source.input);
    if (!id) return false;
    route.admission = std::make_shared<RowAdmission>(
        executor, *id, route.source, route.plan == executor.shared_plan() ? route.unchecked : std::nullopt);
  }
  return true;
}

void Ingress::take(const Batch::Entry& entry, InputChannel& from, InputMode mode) {
  InputRoute& route = from.routes[entry.binding];
  if (entry.is_control_message) [[unlikely]]
    return instance_.journal()->add(entry.control_message(), route, from.ack, room_for_keys(instance_));
  clock_.on_row();
  if (route.copied_table) [[unlikely]] {
    observe(entry.time);
    return instance_.session()->run_input(
        [&](Executor& executor) { copy_change(executor, route, entry.row); });
  }
  if (route.shown_stream) [[unlikely]] {
    return instance_.session()->run_input([&](Executor& executor) {
      executor.forward_row(*route.shown_stream, entry.row, entry.time, entry.claimed_time);
    });
  }
  const bool is_checked = from.checks_max_ahead && entry.rejection == nullptr && !clock_.is_arrival();
  const std::optional<std::string> fault = is_checked ? clock_.rejection_reason(entry.time) : std::nullopt;
  if (!fault) return run(entry, entry.rejection, from, mode);
  const Rejection too_early{RejectCode::Late, *fault};
  run(entry, &too_early, from, mode);
}

inline void Ingress::run(const Batch::Entry& entry, const Rejection* rejection, InputChannel& from,
                         InputMode mode) {
  const journal::RowEvent event{.priority = from.priority,
                                .is_live = mode == InputMode::Live,
                                .row = entry.row,
                                .time = entry.time,
                                .claimed_time = entry.claimed_time,
                                .origin = entry.origin,
                                .rejection = rejection};
  InputRoute& route = from.routes[entry.binding];
  PublishAck& ack = from.ack;
  InputJournal* const journal = instance_.journal();
  if (journal != nullptr && !journal->add(event, route, ack)) return;
  const std::uint64_t rejected = ack.rejected;
  const std::uint64_t failed = ack.failed;
  instance_.session()->run_input([&](Executor& executor) { route.admission->run(executor, event, ack); });
  if (journal != nullptr && ack.rejected != rejected) journal->record_reject(route);
  if (journal != nullptr && ack.failed != failed) journal->record_failures(route, ack.failed - failed);
}

void Ingress::take(const PushedRow& row) {
  clock_.on_row();
  instance_.session()->push(instance_.executor().port(row.input), row.bytes, row.constraint_check);
}

void Ingress::observe(Nanos watermark) {
  if (!clock_.is_arrival()) instance_.move_clock({journal::ClockEvent::Kind::Observe, watermark});
}

}  // namespace weir

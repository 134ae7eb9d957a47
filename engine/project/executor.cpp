#include "project/executor.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "plan/passes/fingerprint.hpp"
#include "project/computed_input.hpp"
#include "project/earlier_state.hpp"
#include "project/tracer.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

// The most timers that one input step may fire. An input step cannot pause for backpressure, so all the rows
// that its timers emit wait in memory.
constexpr std::uint64_t kMaxTimers = 50'000'000;

}  // namespace

Executor::Executor(std::shared_ptr<const plan::Plan> plan, ExecutorOptions options, Log& log)
    : plan_(std::move(plan)),
      options_(std::move(options)),
      scheduler_(plan_->nodes.size(), context_.pool),
      faults_(context_, log, plan_->given_values),
      backend_(ir::make_backend(options_.kernels, &context_, log)),
      tables_(open_tables()),
      graph_(*plan_,
             {context_, scheduler_, faults_, *backend_, tables_, options_.max_partial_matches,
              options_.tracer != nullptr ? options_.tracer->place() : nullptr,
              options_.kernels != ir::BackendKind::Plain},
             options_.tracer) {
  context_.uses_own_times = options_.uses_own_times();
  for (const plan::Input& input : plan_->inputs) {
    const plan::InputId id = ports_.size();
    Port& port = ports_.emplace_back(id, graph_.at(input.rows).outlet(), input_layout(*plan_, id),
                                     admitted_layout(*plan_, id));
    if (input.time_column && options_.clock == ClockKind::Event)
      port.time = port.admitted.parts()[*input.time_column].place;
    if (!plan_->streams[input.stream].computed.empty())
      port.computed = std::make_shared<ComputedInput>(*plan_, id, options_.clock, options_.kernels);
  }
  for (plan::NodeId id = 0; id < plan_->nodes.size(); ++id) {
    if (plan_->nodes[id].is<plan::Ticks>()) ticks_.push_back(id);
    if (plan_->nodes[id].is<plan::Delay>()) delays_.push_back(id);
  }
}

std::deque<StoredTable> Executor::open_tables() {
  std::deque<StoredTable> tables;
  for (const plan::Table& table : plan_->tables) {
    StoreDriver* driver =
        table.store.text == plan::kMemoryStore ? nullptr : options_.stores.at(table.store.text).get();
    tables.emplace_back(table, driver, context_, *backend_);
  }
  return tables;
}

void Executor::poll_stores() {
  for (plan::TableId id = 0; id < tables_.size(); ++id) {
    if (tables_[id].link() != nullptr) change_table(id, [](StoredTable& table) { table.poll(); });
  }
}

void Executor::load_tables(const std::function<void(std::deque<StoredTable>&)>& load) {
  context_.claimed_time = context_.now;
  load(tables_);
  graph_.call_on_all(&Operator::on_tables_loaded);
  run_until_idle();
}

std::string Executor::largest_state() const {
  std::size_t max_bytes = waiting_.size() * sizeof(ReorderBuffer::Row);
  std::string owner = "the rows that wait under max_delay";
  for (plan::NodeId id = 0; id < plan_->nodes.size(); ++id) {
    const plan::Node& node = plan_->nodes[id];
    std::size_t bytes = 0;
    StateEncoder counter([&bytes](const std::string& chunk) { bytes += chunk.size(); });
    if (node.keeps_state() && !node.is<plan::NativeInstance>()) graph_.at(id).save({counter, {}});
    counter.finish();
    if (bytes <= max_bytes) continue;
    max_bytes = bytes;
    owner = node.statement.file ? fmt::format("{} ({})", node.target, node.statement.file_and_line())
                                : node.target;
  }
  return owner;
}

// A table's rows are its state, wherever they came from, so they are never muted.
void Executor::publish_tables() {
  set_live(true);
  context_.claimed_time = context_.now;
  std::vector<Slot> slots;
  for (plan::TableId id = 0; id < tables_.size(); ++id) {
    if (!graph_.stream(plan_->tables[id].stream).has_subscribers()) continue;
    tables_[id].find_all(slots);
    for (const Slot slot : slots) {
      graph_.at(plan_->contents_of(id)).receive(tables_[id].row(slot));
      run_until_idle();
    }
  }
}

void Executor::push_slow_path(const Port& port, const std::byte* row, const RowMetadata& metadata, Nanos time,
                              Nanos claimed_time) {
  if (time < context_.now) {
    ++late_rows_accepted_;
    return run_as(metadata.is_warm_up, [&] { run(port, row, claimed_time); });
  }
  if (options_.max_delay == 0) {
    move_clock_to_row(time, metadata.is_warm_up);
    return run(port, row, claimed_time);
  }
  waiting_.add({time, claimed_time, metadata.priority, port.id, kept_row(port.admitted, row, context_.pool),
                metadata.tag, metadata.is_warm_up});
  if (metadata.is_warm_up) set_warming_up(true);
  if (metadata.is_live) return advance_to(shifted(time, -options_.max_delay));
  observe_time(time);
}

std::string Executor::late_row_message(Nanos time) const {
  Nanos behind = 0;
  if (__builtin_sub_overflow(context_.now, time, &behind)) behind = kEndOfTime;
  const Nanos max_delay = options_.max_delay;
  return fmt::format("its time, {}, is late; max_delay is {}, and would have to be {}", timestamp_text(time),
                     max_delay == 0 ? "0" : interval_in_words(max_delay),
                     interval_in_words(shifted(behind, max_delay)));
}

void Executor::reject(const Port& port, const std::byte* row, const Rejection& why, std::string_view source) {
  context_.claimed_time = context_.now;
  graph_.rejects(port.id).reject(row, why, source);
  run_until_idle();
}

void Executor::reject_for_constraints(const Port& port, const std::byte* row, std::string_view source) {
  context_.claimed_time = context_.now;
  graph_.rejects(port.id).check_constraints(row, source);
  run_until_idle();
}

void Executor::reject(const Port& port, const std::byte* row, const Rejection& why, const RowOrigin& origin) {
  context_.claimed_time = context_.now;
  graph_.rejects(port.id).reject(row, why, origin);
  run_until_idle();
}

void Executor::observe_time(Nanos time) {
  // Rows at exactly the clock's time keep waiting, as a source that goes before theirs may still send a row
  // of that time.
  const Nanos clock = shifted(time, -options_.max_delay);
  while (!waiting_.empty() && waiting_.first().time < clock) run_first_waiting();
  move_clock(clock);
  review_memory_if_due();
}

void Executor::advance_to(Nanos time) {
  while (!waiting_.empty() && waiting_.first().time <= time) run_first_waiting();
  move_clock(time);
  review_memory_if_due();
}

void Executor::run_due_before(Nanos time, const std::function<void(std::uint64_t)>& on_error) {
  if (time < context_.now) return;
  const Nanos clock = shifted(time, -options_.max_delay);
  while (!waiting_.empty() && waiting_.first().time <= clock) {
    move_clock_to_row(waiting_.first().time, waiting_.first().is_warm_up);
    const std::uint64_t tag = waiting_.first().tag;
    const std::uint64_t errors = faults().failed_outright();
    run_first_waiting();
    if (faults().failed_outright() != errors) on_error(tag);
  }
  move_clock(clock);
}

void Executor::run_waiting_rows() {
  while (!waiting_.empty()) run_first_waiting();
}

void Executor::suspend() {
  publish_tables();
  faults_.log_totals();
}

void Executor::finish() {
  run_waiting_rows();
  context_.claimed_time = context_.now;
  graph_.call_on_all(&Operator::on_end_of_input);
  run_until_idle();
  run_timers_before(kEndOfTime);
  while (scheduler_.has_timers()) run_timers();
  publish_tables();
  faults_.log_totals();
}

void Executor::run_first_waiting() {
  const ReorderBuffer::Row row = waiting_.take_first();
  move_clock_to_row(row.time, row.is_warm_up);
  run_row(ports_[row.input], row.bytes, row.claimed_time);
  release_row(ports_[row.input].admitted, row.bytes, context_.pool);
}

void Executor::move_clock(Nanos time) {
  // Timers that were set before there was a clock fire at its first value.
  if (context_.now == kNoTime) context_.now = time;
  const std::uint64_t failed = faults().failed;
  run_timers_before(time);
  timer_failures_ += faults().failed - failed;
  context_.now = std::max(context_.now, time);
  if (state_bursts_.is_due(context_.now) || scratch_bursts_.is_due(context_.now))
    context_.pool.ask_for_review();
}

void Executor::run_timers_before(Nanos time) {
  if (scheduler_.next_due() >= time) return;
  const Nanos start = context_.now;
  skip_excess_ticks(time);
  // The limit grows with the state, as each stored row may have a timer of its own.
  for (std::size_t left = kMaxTimers + state_bytes() / sizeof(Nanos); scheduler_.next_due() < time;
       run_timers()) {
    if (left-- == 0) return jump_over_timers(start, time);
  }
}

void Executor::skip_excess_ticks(Nanos time) {
  if (time == kEndOfTime || Int128{time} - context_.now <= kMaxTimers) return;
  for (const plan::NodeId id : ticks_) {
    const std::uint64_t ticks = graph_.at(id).ticks_before(time);
    if (ticks <= kMaxTimers) continue;
    graph_.at(id).skip_to(time);
    report_jump(id, context_.now, time, counted(ticks, "tick") + " are skipped");
  }
}

// Runs once the limit of timers is reached. Unlike ticks, hops and timers that set each other cannot be
// counted beforehand.
void Executor::jump_over_timers(Nanos start, Nanos time) {
  if (time == kEndOfTime)
    throw Error(fmt::format("the project has stopped, as it has more than {} hops to run at the end of input",
                            with_thousands(kMaxTimers)));
  report_jump(scheduler_.next_rank(), start, time,
              fmt::format("the ticks and hops after {} are skipped, and other timers fire late",
                          timestamp_text(context_.now)));
  for (plan::NodeId id = 0; id < plan_->nodes.size(); ++id) graph_.at(id).skip_to(time);
  context_.now = time;
  while (scheduler_.next_due() < time) run_timers();
}

void Executor::report_jump(plan::NodeId node, Nanos from, Nanos to, const std::string& outcome) {
  context_.claimed_time = context_.now;
  faults_.error(node, plan_->nodes[node].statement,
                fmt::format("the clock jumps from {} to {}, which is past the limit of {} timers, so {}",
                            timestamp_text(from), timestamp_text(to), with_thousands(kMaxTimers), outcome));
  run_until_idle();
}

void Executor::run_timers() {
  context_.now = context_.claimed_time = std::max(context_.now, scheduler_.next_due());
  if (has_warmed_up_) [[unlikely]]
    run_delayed_rows_of_other_origin();
  scheduler_.run_timers();
  run_until_idle();
  // The clock may be far ahead by the next review, so a fall in usage is dated here.
  observe_memory();
}

void Executor::forward_row(plan::StreamId stream, const std::byte* row, Nanos time, Nanos claimed_time) {
  context_.now = time;
  context_.claimed_time = claimed_time;
  graph_.stream(stream).publish_to_subscribers(row);
  // Reset the clock, as the next row may come from an executor whose clock is behind.
  context_.now = context_.claimed_time = kNoTime;
}

void Executor::fail_subscriber(plan::StreamId stream, std::string_view message, const std::byte* row) {
  const plan::NodeId node = plan_->streams[stream].node;
  faults_.row_error(node, plan_->nodes[node].statement, message, graph_.stream(stream).layout(), row,
                    Dropped::Nothing);
}

void Executor::fail_sink(plan::StreamId stream, std::string_view message, const std::string& json) {
  const plan::NodeId node = plan_->streams[stream].node;
  context_.claimed_time = context_.now;
  run_as(/*is_warm_up=*/false, [&] {
    faults_.error(node, plan_->nodes[node].statement, message, json);
    run_until_idle();
  });
}

StateOwner Executor::owner_of(const Port& port) const {
  const plan::Stream& stream = plan_->streams[plan_->inputs[port.id].stream];
  return {stream.path + "#input",
          plan::with_computed(plan::fingerprint_of(port.admitted.schema()), stream.computed)};
}

void Executor::save(const StateEncoder::Output& output) const {
  StateEncoder state(output);
  StateWriter(state, kProjectOwner).add("clock", {{"now", Type::Timestamp}}).add(context_.now);
  const Schema order{{"time", Type::Timestamp},
                     {"claimed_time", Type::Timestamp},
                     {"priority", Type::Long},
                     {"position", Type::Long}};
  const std::vector<ReorderBuffer::Row> waiting = waiting_.in_order();
  std::vector<std::vector<std::int64_t>> positions_by_port(ports_.size());
  for (std::int64_t position = 0; position < std::ssize(waiting); ++position)
    positions_by_port[waiting[position].input].push_back(position);
  for (const Port& port : ports_) {
    StateRows rows =
        StateWriter(state, owner_of(port)).add("waiting", concatenated(order, port.admitted.schema()));
    for (const std::int64_t position : positions_by_port[port.id]) {
      const ReorderBuffer::Row& row = waiting[position];
      rows.add(row.time, row.claimed_time, std::int64_t{row.priority}, position,
               RowPart(port.admitted, row.bytes));
    }
  }
  save_warm_up(state, waiting);
  graph_.save(state);
  state.finish();
}

std::string Executor::save() const {
  std::string bytes;
  save([&bytes](const std::string& chunk) { bytes += chunk; });
  return bytes;
}

SavedState Executor::restorable(SavedState state) const {
  bool is_new = context_.now == kNoTime && waiting_.empty();
  for (plan::StreamId id = 0; id < plan_->streams.size(); ++id)
    is_new = is_new && graph_.stream(id).rows() == 0;
  if (!is_new) throw Error("state can be restored only before a project's first input");
  const std::string blank = save();
  const SavedState wanted = decode_state(blank);
  adopt_earlier_state(state, wanted, *plan_, graph_.state_owners());
  SavedState of_code = state;
  std::erase_if(of_code, [](const auto& table) { return table.first.starts_with(kWarmUpOwner.name + ":"); });
  check_state_fits(of_code, wanted);
  for (const Port& port : ports_) {
    if (options_.max_delay == 0 && !StateReader(state, owner_of(port)).rows("waiting").empty())
      throw Error("the saved state has rows that wait under max_delay, and this project has no max_delay");
  }
  return state;
}

void Executor::restore(const SavedState& state) {
  context_.now = context_.claimed_time =
      integer_at(StateReader(state, kProjectOwner).rows("clock").front(), 0);
  std::map<std::int64_t, ReorderBuffer::Row> by_position;
  for (const Port& port : ports_) {
    for (const StateRow& row : StateReader(state, owner_of(port)).rows("waiting")) {
      std::byte* bytes = context_.pool.allocate(port.admitted.size());
      keep_values(port.admitted, std::span(row).last(port.admitted.columns().size()), bytes, context_.pool);
      by_position[integer_at(row, 3)] = {integer_at(row, 0), integer_at(row, 1),
                                         static_cast<std::uint32_t>(integer_at(row, 2)), port.id, bytes};
    }
  }
  restore_warm_up(state, by_position);
  for (const auto& [position, row] : by_position) waiting_.add(row);
  graph_.restore(state);
}

}  // namespace weir

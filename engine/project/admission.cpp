#include "project/admission.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "project/computed_input.hpp"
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
  const auto error = std::ranges::find_if(std::views::reverse(recent), [](const RecentFault& fault) {
    return fault.stream.empty() && !fault.message.starts_with(kRowIsLate);
  });
  if (error != recent.rend()) ack.faults.push_back({row, error->place, std::nullopt, error->message});
}

}  // namespace

Admission::Admission(const Executor& executor, plan::InputId input, const SourceDescriptor& source,
                     Options options)
    : port_(executor.port(input)),
      layout_(source.layout),
      name_(source.name),
      path_(executor.plan().streams[executor.plan().inputs[input].stream].path),
      carries_times_(source.carries_times && executor.options().clock == ClockKind::Event),
      options_(std::move(options)),
      tag_prefix_(new_tag_prefix()) {
  const RowLayout layout(executor.plan().stored_schema_of(executor.plan().inputs[input].stream));
  // A ComputedInput checks all the constraints itself.
  if (!port_.computed)
    std::ranges::copy_if(layout.columns(), std::back_inserter(constrained_), has_constraints);
  if (!options_.unchecked || port_.computed) options_.unchecked = constrained_;
  if (RowConverter::is_needed(source.layout.schema(), layout.schema()))
    converter_.emplace(source.layout.schema(), layout.schema(), RowConverter::Types::Any);
  // A write to a shared table commits the journal in the middle of a step, and its reply must follow its row.
  can_use_pipeline_ = executor.has_input_pipelines(port_) && !converter_ &&
                      (options_.ledger == nullptr || !executor.has_store_links());
}

inline Nanos Admission::time_of(const InputRow& row) const {
  if (carries_times_ && row.time != kNoTime) return row.time;
  return port_.time && !port_.time->is_null(row.row) ? port_.time->load<Nanos>(row.row) : kNoTime;
}

std::size_t Admission::run(Executor& executor, std::span<const InputRow> rows, Delivery delivery,
                           PublishAck& ack) {
  // The rows are probably not in this core's cache: another core wrote them, or this one did a while ago.
  constexpr std::size_t kAhead = 8;
  std::size_t done = 0;
  // The rows from `done` up to this one may go to the pipeline.
  std::size_t passed = 0;
  while (done < rows.size() && (done == 0 || !executor.has_deferred_work())) {
    if (can_use_pipeline_ && passed <= done && !delivery.is_warm_up && !executor.is_near_history())
      passed = done + count_passing(rows.subspan(done), ack);
    const std::size_t usual =
        passed > done ? run_usual_rows(executor, rows.subspan(done, passed - done), delivery, ack) : 0;
    done += usual;
    if (done + (2 * kAhead) < rows.size()) {
      __builtin_prefetch(&rows[done + (2 * kAhead)]);
      __builtin_prefetch(rows[done + kAhead].row);
    }
    if (usual == 0) admit(executor, rows[done++], delivery, ack);
  }
  return done;
}

std::size_t Admission::count_passing(std::span<const InputRow> rows, const PublishAck& ack) {
  // So few rows stay in the cache from their checks to the journal.
  constexpr std::size_t kMaxCheckedRows = 128;
  if (options_.ledger != nullptr && options_.ledger->expects_repeats(ack)) return 0;
  if (!options_.check_ahead && options_.unchecked->empty()) return rows.size();
  rows = rows.first(std::min(rows.size(), kMaxCheckedRows));
  const auto keep_while = [&rows](const auto& holds) {
    rows = {rows.begin(), std::ranges::find_if_not(rows, holds)};
  };
  for (const Column& column : *options_.unchecked)
    keep_while([&](const InputRow& row) { return meets_constraints(column, row.row); });
  if (!options_.check_ahead) return rows.size();
  Nanos latest = kNoTime;
  for (const InputRow& row : rows) latest = std::max(latest, time_of(row));
  if (options_.check_ahead(latest) != nullptr)
    keep_while([&](const InputRow& row) { return options_.check_ahead(time_of(row)) == nullptr; });
  return rows.size();
}

std::size_t Admission::run_usual_rows(Executor& executor, std::span<const InputRow> rows, Delivery delivery,
                                      PublishAck& ack) {
  using Rows = InputPipeline::Form::Rows;
  if (!pipeline_) [[unlikely]]
    pipeline_ = &InputPipeline::of(executor, port_,
                                   {carries_times_ ? Rows::TimedEntries : Rows::Entries, sizeof(InputRow)});
  const auto failures_of_rows = [&] {
    return executor.faults().failed_outright() - executor.timer_failures();
  };
  const std::uint64_t failures = failures_of_rows();
  const std::uint64_t rows_before = port_.rows.rows();
  const auto [started, status] = pipeline_->run(rows.data(), rows.size());
  // A project that fails still tells its clients how many of their rows it has run.
  const std::size_t count = status == lower::Status::Threw ? port_.rows.rows() - rows_before : started;
  ack.accepted += count;
  if (options_.ledger != nullptr && count != 0) options_.ledger->record_all(rows.first(count), delivery);
  pipeline_->finish_step(status);
  // A row error leaves work for ERRORS, which stops the pipeline. So only the last row can have failed.
  if (options_.counts_failures && failures_of_rows() != failures) [[unlikely]] {
    count_as_failed(executor, ack.rows(), ack);
    if (options_.ledger != nullptr) options_.ledger->record_faults(0, 1, 0);
  }
  return count;
}

// The ledger gets the row as it came, with the verdict of the wall clock. A replay repeats all the rest.
inline void Admission::admit(Executor& executor, InputRow row, Delivery delivery, PublishAck& ack) {
  InputRow converted = row;
  if (converter_) [[unlikely]] {
    converted_.reset();
    converted.row = converter_->convert(row.row, converted_);
  }
  const Rejection* const fault = port_.computed ? compute_columns(executor, converted) : nullptr;
  if (options_.check_ahead && row.rejection == nullptr)
    converted.rejection = row.rejection = options_.check_ahead(time_of(converted));
  if (options_.ledger != nullptr && !options_.ledger->record(row, delivery, ack)) return;

  const std::uint64_t rejected = ack.rejected;
  const std::uint64_t failed = ack.failed;
  const std::uint64_t late = ack.late;
  check_and_run(executor, converted, fault, delivery, ack);
  if (options_.ledger != nullptr && (ack.rejected != rejected || ack.failed != failed || ack.late != late))
    options_.ledger->record_faults(ack.rejected - rejected, ack.failed - failed, ack.late - late);
}

const Rejection* Admission::compute_columns(const Executor& executor, InputRow& row) const {
  if (row.rejection != nullptr) {
    row.row = port_.computed->with_nulls(row.row);
    return nullptr;
  }
  const ComputedInput::Result result =
      port_.computed->compute(row.row, executor.now(), carries_times_ ? row.time : kNoTime);
  row.row = result.row;
  return result.rejection;
}

inline void Admission::check_and_run(Executor& executor, const InputRow& row,
                                     const Rejection* computing_fault, Delivery delivery, PublishAck& ack) {
  if (row.rejection != nullptr) [[unlikely]]
    return reject(executor, row, delivery, *row.rejection, ack);
  if (converter_ && converter_->unfit_column()) [[unlikely]] {
    const std::string why =
        "column '" + *converter_->unfit_column() + "' has another type now, which cannot hold its value";
    return reject(executor, row, delivery, {RejectCode::Unreadable, why}, ack);
  }

  const bool has_time = carries_times_ && row.time != kNoTime;
  const bool lacks_time = !has_time && port_.time && port_.time->is_null(row.row);
  const auto fits = [&](const Column& column) { return meets_constraints(column, row.row); };
  if (lacks_time || computing_fault != nullptr ||
      !std::ranges::all_of(row.check == ConstraintCheck::Required ? constrained_ : *options_.unchecked, fits))
      [[unlikely]] {
    // Move the clock first, or the reject's time would depend on which watermarks had arrived.
    const Nanos watermark = has_time ? row.time : kNoTime;
    delivery.is_warm_up ? executor.observe_history(watermark) : executor.observe_time(watermark);
    if (computing_fault != nullptr) return reject(executor, row, delivery, *computing_fault, ack);
    ++ack.rejected;
    return executor.run_as(delivery.is_warm_up,
                           [&] { executor.reject_for_constraints(port_, row.row, name_); });
  }

  const Nanos time = time_of(row);
  const Nanos claimed_time = has_time && row.claimed_time != kNoTime ? row.claimed_time : time;
  HistoryEnds& history = executor.history_ends();
  if (!delivery.is_warm_up && time != kNoTime && history.reaches(claimed_time)) [[unlikely]] {
    if (const auto why = history.reason_to_drop(path_, claimed_time, port_.admitted, row.row))
      return reject(executor, row, delivery, {RejectCode::Late, *why}, ack);
  }
  // A publisher has already compared its own history with its live rows.
  const bool is_own_history = delivery.is_warm_up && time != kNoTime && !carries_times_;
  if (const auto why = is_own_history ? history.reason_to_drop_history(time) : std::nullopt)
    return reject(executor, row, delivery, {RejectCode::Late, *why}, ack);
  if (executor.rejects_as_late(time, delivery.is_live)) [[unlikely]] {
    const bool is_from_file = row.origin != nullptr && !delivery.is_live;
    const std::string why =
        executor.late_row_message(claimed_time) + (is_from_file ? "; or give the option sort = true" : "");
    return reject(executor, row, delivery, {RejectCode::Late, why}, ack);
  }
  ++ack.accepted;
  if (executor.is_late(time)) ++ack.late;
  if (is_own_history) history.add(path_, time, port_.admitted, row.row);
  const RowMetadata metadata{delivery.is_live, time, claimed_time, delivery.priority, 0, delivery.is_warm_up};

  options_.counts_failures ? push_counting_failures(executor, row.row, metadata, ack)
                           : executor.push(port_, row.row, metadata);
}

void Admission::reject(Executor& executor, const InputRow& row, Delivery delivery, const Rejection& why,
                       PublishAck& ack) const {
  ack.add_reject(row.origin != nullptr ? row.origin->source : name_, why);
  executor.run_as(delivery.is_warm_up, [&] {
    row.origin != nullptr ? executor.reject(port_, row.row, why, *row.origin)
                          : executor.reject(port_, row.row, why, name_);
  });
}

// Errors of the timers that the row fires, and of other channels' rows that it releases, are not counted
// against it.
void Admission::push_counting_failures(Executor& executor, const std::byte* row, RowMetadata metadata,
                                       PublishAck& ack) const {
  if (metadata.time != kNoTime && !executor.can_run_immediately(metadata.time)) {
    metadata.tag = tag_prefix_ | (ack.rows() & kRowNumberMask);
    const auto on_error = [&](std::uint64_t tag) {
      if ((tag & ~kRowNumberMask) == tag_prefix_) count_as_failed(executor, tag & kRowNumberMask, ack);
    };
    executor.run_due_before(metadata.time, std::cref(on_error));
  }
  const std::uint64_t errors = executor.faults().failed_outright();
  executor.push(port_, row, metadata);
  if (executor.faults().failed_outright() != errors) [[unlikely]]
    count_as_failed(executor, ack.rows(), ack);
}

std::optional<plan::InputId> find_input(const plan::Plan& plan, const std::string& path) {
  const auto found = std::ranges::find(plan.inputs, plan.find_stream(path),
                                       [](const plan::Input& input) { return std::optional(input.stream); });
  return found == plan.inputs.end() ? std::nullopt
                                    : std::optional<plan::InputId>(found - plan.inputs.begin());
}

}  // namespace weir

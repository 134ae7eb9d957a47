#include "project/computed_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/null_log.hpp"
#include "project/operator_graph.hpp"

namespace weir {
namespace {

// The project's own back end gives the one warning that a back end has.
std::unique_ptr<ir::Backend> quiet_backend(ir::BackendKind kind, const KernelContext& context) {
  static NullLog log;
  return ir::make_backend(kind, &context, log);
}

}  // namespace

ComputedInput::ComputedInput(const plan::Plan& plan, plan::InputId input, ClockKind clock,
                             ir::BackendKind kernels)
    : backend_(quiet_backend(kernels, context_)),
      columns_(plan.streams[plan.inputs[input].stream].computed, input_layout(plan, input),
               RowLayout(plan.schema_of(plan.inputs[input].stream)), *backend_),
      reads_clock_(std::ranges::any_of(
          plan.streams[plan.inputs[input].stream].computed,
          [](const plan::Expr& column) { return column && plan::calls(column, Function::Now); })) {
  if (const auto time = plan.inputs[input].time_column; time && clock == ClockKind::Event)
    time_ = RowLayout(plan.schema_of(plan.inputs[input].stream)).parts()[*time];
}

const std::byte* ComputedInput::compute_at(const std::byte* row, Nanos clock) {
  if (context_.arena.used() != 0) context_.arena.reset();
  faults_.clear();
  context_.now = clock;
  return columns_.compute(context_, row, faults_);
}

ComputedInput::Result ComputedInput::compute(const std::byte* row, Nanos clock, Nanos carried) {
  const std::byte* whole = compute_at(row, std::max(clock, carried));
  Nanos time = carried;
  if (time == kNoTime && time_ && !time_->place.is_null(whole)) {
    time = time_->place.load<Nanos>(whole);
    // This leaves the TIME column as it is, since that only falls back on the clock.
    if (reads_clock_ && time > clock) whole = compute_at(row, time);
  }
  if (time == kNoTime && time_ && faults_.empty()) [[unlikely]] {
    faults_.add(
        RejectCode::Null,
        fmt::format("column '{}' must not be NULL{}", time_->path,
                    reads_clock_ && clock == kNoTime ? ", and now() is NULL until a row has a time" : ""));
  }
  return {whole, time, faults_.empty() ? nullptr : &(rejection_ = faults_.rejection())};
}

RowPreview::RowPreview(std::shared_ptr<const plan::Plan> plan, plan::InputId input) : input_(input) {
  if (!plan->streams[plan->inputs[input].stream].computed.empty()) plan_ = std::move(plan);
}

std::optional<Nanos> RowPreview::time_of(const std::byte* row) {
  if (!computed_) [[unlikely]]
    computed_ =
        std::make_unique<ComputedInput>(*plan_, input_, ClockKind::Event, ir::backend_from_environment());
  const auto [whole, time, rejection] = computed_->compute(row, kNoTime);
  const bool lacks_only_clock = rejection != nullptr && rejection->code == RejectCode::Null &&
                                time == kNoTime && computed_->reads_clock();
  return rejection == nullptr || lacks_only_clock ? std::optional(time) : std::nullopt;
}

}  // namespace weir

#include "project/computed_input.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/null_log.hpp"
#include "project/admission.hpp"
#include "project/operator_graph.hpp"

namespace weir {
namespace {

// The project's own back end gives the one warning that a back end has.
std::unique_ptr<ir::Backend> quiet_backend(ir::BackendKind kind, const KernelContext& context) {
  static NullLog log;
  return ir::make_backend(kind, &context, log);
}

// Returns 0 unless the TIME is computed. Columns count by their names, as they may move.
std::uint64_t computed_time_fingerprint(const plan::Plan& plan, const plan::Input& input) {
  const std::vector<plan::Expr>& computed = plan.streams[input.stream].computed;
  if (!input.time_column || computed.empty()) return 0;
  std::size_t column = computed.size() - 1;
  while (count_parts(plan.schema_of(input.stream), column) > *input.time_column) --column;
  if (!computed[column]) return 0;
  const Schema stored = plan.stored_schema_of(input.stream);
  const auto by_name = [&](const plan::Expr& part) {
    return part->kind == plan::Expression::Kind::Input
               ? plan::literal({}, part->type, stored[part->index].name)
               : nullptr;
  };
  return plan::rewritten(computed[column], by_name)->fingerprint;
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

std::set<std::string> retimed_inputs(const plan::Plan& before, const plan::Plan& after) {
  std::set<std::string> paths;
  for (const plan::Input& input : after.inputs) {
    const std::string& path = after.streams[input.stream].path;
    const std::optional<plan::InputId> old = find_input(before, path);
    if (old &&
        computed_time_fingerprint(before, before.inputs[*old]) != computed_time_fingerprint(after, input))
      paths.insert(path);
  }
  return paths;
}

}  // namespace weir

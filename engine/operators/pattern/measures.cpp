#include "operators/pattern/measures.hpp"

namespace weir {

using Output = ast::MatchRecognize::Output;

PatternMeasures::PatternMeasures(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                                 KernelContext& context, ir::Backend& backend, Receiver receiver)
    : pattern_(*node.as<plan::RowPattern>()),
      scope_(pattern_.measures),
      receiver_(std::move(receiver)),
      reads_(pattern_, scope_, held, keys, context, backend),
      state_(reads_.blank_state()),
      output_(receiver_.layout.size()),
      positions_(scope_.navigations.size()),
      seen_(positions_.size()) {
  const auto writing = [&](const std::vector<plan::Expr>& outputs) {
    lower::Emitter code;
    lower::Expressions(code, reads_.supplier(code))
        .write_row(outputs, receiver_.layout, code.fixed(output_.data()));
    return code.finish(backend);
  };
  reads_.set_state(state_.data());
  matched_ = writing(node.outputs);
  if (pattern_.output != Output::AllRowsAndUnmatched) return;
  std::vector<plan::Expr> outputs = node.outputs;
  for (plan::Expr& output : outputs) {
    if (output->kind != plan::Expression::Kind::RightInput)
      output = plan::literal(output->where, output->type, {});
  }
  unmatched_ = writing(outputs);
}

void PatternMeasures::find_rows(const Match& match) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    positions_[i].clear();
    seen_[i] = 0;
    for (std::size_t row = 0; row < match.steps.size(); ++row) {
      if (scope_.navigations[i].variables[variable_at(match, row)])
        positions_[i].push_back(match.start + static_cast<std::int64_t>(row));
    }
  }
}

std::optional<std::int64_t> PatternMeasures::target_of(std::size_t index, std::size_t seen) const {
  const plan::Navigation& navigation = scope_.navigations[index];
  const auto logical = static_cast<std::size_t>(navigation.logical);
  if (logical >= seen) return std::nullopt;
  return positions_[index][navigation.is_from_first ? logical : seen - 1 - logical] + navigation.physical;
}

bool PatternMeasures::publish(const Match& match) {
  find_rows(match);
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    if (const auto target = target_of(i, positions_[i].size()); target && match.visible.awaits(*target))
      return false;
  }
  reads_.set_key(match.key);
  reads_.set_match_number(match.visible.match_number);
  publish_rows(match);
  for (std::size_t totals = 0; totals < scope_.totals.size(); ++totals) reads_.clear(totals, state_.data());
  return true;
}

void PatternMeasures::publish_rows(const Match& match) {
  const std::size_t length = match.steps.size();
  if (length == 0 && pattern_.output != Output::AllRowsButEmpty) publish_row(match, 0);
  for (std::size_t row = 0; row < length; ++row) {
    if (!add(match, row, plan::Semantics::Final)) return;
  }
  for (std::size_t row = 0; row < length && add(match, row, plan::Semantics::Running); ++row) {
    for (std::size_t i = 0; i < seen_.size(); ++i)
      seen_[i] += scope_.navigations[i].variables[variable_at(match, row)] ? 1 : 0;
    if (pattern_.output == Output::OneRow ? row + 1 == length
                                          : !pattern_.program[match.steps[row]].is_excluded)
      publish_row(match, row);
  }
}

bool PatternMeasures::add(const Match& match, std::size_t row, plan::Semantics semantics) {
  const bool to_final_totals = semantics == plan::Semantics::Final;
  const std::uint32_t variable = variable_at(match, row);
  const std::byte* const held = match.visible.rows[match.start + static_cast<std::int64_t>(row)];
  for (std::size_t i = 0; i < scope_.totals.size(); ++i) {
    if (scope_.totals[i].is_final != to_final_totals || !scope_.totals[i].variables[variable]) continue;
    reads_.point(0, held);
    reads_.classify(0, variable);
    if (const std::string* failure = reads_.add(i)) {
      receiver_.fail(*failure, held, Dropped::Result);
      return false;
    }
  }
  return true;
}

void PatternMeasures::publish_row(const Match& match, std::size_t row) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    const auto target = target_of(i, scope_.navigations[i].is_final ? positions_[i].size() : seen_[i]);
    reads_.point(i, target && match.visible.has(*target) ? match.visible.rows[*target] : nullptr);
    const auto in_match = static_cast<std::size_t>(target.value_or(-1) - match.start);
    reads_.classify(i, in_match < match.steps.size()
                           ? std::optional<std::size_t>(variable_at(match, in_match))
                           : std::nullopt);
  }
  run(matched_, match.visible.rows[match.start + static_cast<std::int64_t>(row)]);
}

void PatternMeasures::publish_unmatched(const std::byte* row) { run(unmatched_, row); }

void PatternMeasures::run(const lower::Kernel& kernel, const std::byte* row) {
  reads_.set_source_row(row);
  const lower::Status status = reads_.run(kernel);
  status == lower::Status::Done ? receiver_.publish(output_.data())
                                : receiver_.fail(kernel.message_of(status), row, Dropped::Result);
}

}  // namespace weir

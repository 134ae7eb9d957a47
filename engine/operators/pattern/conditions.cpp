#include "operators/pattern/conditions.hpp"

#include "plan/pattern/pattern_program.hpp"

namespace weir {
namespace {

using lower::Status;
using Of = plan::PatternRead::Of;
using ConditionResult = PatternConditions::ConditionResult;

// The word in which a tracker records one row. All zeros means no row.
struct TrackedRow {
  std::uint64_t position_after : 54;
  std::uint64_t variable : 10;
};

}  // namespace

PatternConditions::PatternConditions(const plan::RowPattern& pattern, const RowLayout& held,
                                     const lower::KeyLayout& keys, KernelContext& context,
                                     ir::Backend& backend)
    : pattern_(pattern),
      scope_(pattern.definitions),
      pool_(context.pool),
      reads_(pattern, scope_, held, keys, context, backend),
      trackers_(scope_.navigations.size()),
      blank_(reads_.blank_state()),
      conditions_(pattern.variables.size()) {
  lay_out_trackers();
  for (std::size_t variable = 0; variable < conditions_.size(); ++variable)
    compile_condition(variable, backend);
  find_needs();
}

// A tracker that counts from the last row has the latest rows, newest first. One that counts from the first
// row has a count, and then the one row that it wants.
void PatternConditions::lay_out_trackers() {
  for (std::size_t i = 0; i < trackers_.size(); ++i) {
    const plan::Navigation& navigation = scope_.navigations[i];
    if (navigation.starts_at_current_row()) continue;
    trackers_[i] = {blank_.size(),
                    navigation.is_from_first ? 2 : static_cast<std::size_t>(navigation.logical) + 1,
                    std::ranges::count(scope_.reads, plan::PatternRead{Of::Classifier, i}) != 0};
    blank_.resize(blank_.size() + trackers_[i].words * sizeof(TrackedRow));
  }
}

void PatternConditions::compile_condition(std::size_t variable, ir::Backend& backend) {
  Condition& condition = conditions_[variable];
  for (const auto [of, source, index] : pattern_.reads_of_condition(variable)) {
    if (of == Of::Aggregate) condition.parts |= totals_part(source);
    if (of != Of::Column && of != Of::Classifier) continue;
    if (std::ranges::count(condition.navigations, source) == 0) condition.navigations.push_back(source);
    if (trackers_[source].words != 0) condition.parts |= part(source);
  }
  for (std::size_t totals = 0; totals < scope_.totals.size(); ++totals)
    condition.may_fail |= scope_.totals[totals].variables[variable] && reads_.may_fail_to_add(totals);
  if (pattern_.conditions[variable]) {
    lower::Emitter code;
    lower::Expressions(code, reads_.supplier(code)).filter(pattern_.conditions[variable]);
    condition.may_fail |= code.can_fail();
    condition.kernel = code.finish(backend);
  }
  may_fail_ |= condition.may_fail;
}

void PatternConditions::find_needs() {
  const std::vector<plan::PatternStep>& program = pattern_.program;
  needs_.resize(program.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::uint32_t step = program.size(); step-- > 0;) {
      Parts parts =
          program[step].kind == plan::PatternStep::Kind::Row ? conditions_[program[step].variable].parts : 0;
      for (const std::uint32_t next : plan::steps_after(program, step)) parts |= needs_[next];
      has_grown |= std::exchange(needs_[step], parts) != parts;
    }
  }
}

void PatternConditions::new_round() {
  ++round_;
  for (MatchSummary* made : made_) release(made);
  made_.clear();
  signatures_.clear();
  distinct_.clear();
}

MatchSummary* PatternConditions::copy_of(MatchSummary* summary) {
  auto* const copy = new (pool_.allocate(sizeof(MatchSummary) + blank_.size())) MatchSummary{1};
  std::copy_n(summary != nullptr ? bytes_of(summary) : blank_.data(), blank_.size(), bytes_of(copy));
  reads_.deepen_copy(bytes_of(copy));
  return copy;
}

void PatternConditions::destroy(MatchSummary* summary) {
  for (std::size_t totals = 0; totals < scope_.totals.size(); ++totals)
    reads_.clear(totals, bytes_of(summary));
  pool_.release(reinterpret_cast<std::byte*>(summary), sizeof(MatchSummary) + blank_.size());
}

void PatternConditions::track(std::uint32_t step, std::byte* bytes, std::int64_t position) const {
  const std::uint32_t variable = pattern_.program[step].variable;
  for (std::size_t i = 0; i < trackers_.size(); ++i) {
    const auto [offset, words, records_variable] = trackers_[i];
    const plan::Navigation& navigation = scope_.navigations[i];
    if (words == 0 || !navigation.variables[variable] || (needs_[step] & part(i)) == 0) continue;
    auto* const marks = reinterpret_cast<TrackedRow*>(bytes + offset);
    const TrackedRow mark{static_cast<std::uint64_t>(position) + 1, records_variable ? variable : 0};
    if (!navigation.is_from_first) {
      std::shift_right(marks, marks + words, 1);
      marks[0] = mark;
    } else if (marks[1].position_after == 0 &&
               marks[0].position_after++ == static_cast<std::uint64_t>(navigation.logical)) {
      marks[1] = mark;
    }
  }
}

// Clears the parts that no condition will read again, so that they do not keep two partial matches from
// merging.
void PatternConditions::keep_only(Parts parts, std::byte* bytes) const {
  for (std::size_t i = 0; i < trackers_.size(); ++i) {
    if ((parts & part(i)) == 0)
      std::fill_n(bytes + trackers_[i].offset, trackers_[i].words * sizeof(TrackedRow), std::byte{});
  }
  for (std::size_t totals = 0; totals < scope_.totals.size(); ++totals) {
    if ((parts & totals_part(totals)) == 0) reads_.clear(totals, bytes);
  }
}

MatchSummary* PatternConditions::intern(MatchSummary* made) {
  const std::size_t offset = signatures_.size();
  const std::size_t first_tracker = reads_.blank_state().size();
  signatures_.append(reinterpret_cast<const char*>(bytes_of(made)) + first_tracker,
                     blank_.size() - first_tracker);
  reads_.append_signature(signatures_, bytes_of(made));
  const std::string_view all = signatures_;
  const std::string_view own = all.substr(offset);
  const auto [found, is_new] = distinct_.find_or_add(
      std::hash<std::string_view>()(own), {made, offset, own.size()},
      [&](const SignatureEntry& other) { return all.substr(other.offset, other.size) == own; });
  if (is_new) return made_.emplace_back(made);
  signatures_.resize(offset);
  release(made);
  return found.summary;
}

ConditionResult PatternConditions::evaluate(std::uint32_t step, std::byte* bytes, const VisibleRows& visible,
                                            std::int64_t position, Visibility visibility) {
  const bool is_alone = visibility == Visibility::CurrentRowOnly;
  const std::uint32_t variable = pattern_.program[step].variable;
  const Condition& condition = conditions_[variable];
  reads_.set_state(bytes);
  reads_.set_match_number(visible.match_number);
  reads_.point(0, visible.rows[position]);
  reads_.classify(0, variable);
  for (const std::size_t i : condition.navigations) {
    const auto [offset, words, records_variable] = trackers_[i];
    const TrackedRow mark = words == 0 ? TrackedRow{static_cast<std::uint64_t>(position) + 1, variable}
                                       : reinterpret_cast<const TrackedRow*>(bytes + offset)[words - 1];
    const bool has_start = mark.position_after != 0;
    const std::int64_t target =
        static_cast<std::int64_t>(mark.position_after) - 1 + scope_.navigations[i].physical;
    if (has_start && !is_alone && visible.awaits(target)) return ConditionResult::AwaitsRows;
    reads_.point(i, has_start && (is_alone ? target == position : visible.has(target)) ? visible.rows[target]
                                                                                       : nullptr);
    reads_.classify(i, has_start ? std::optional<std::size_t>(+mark.variable) : std::nullopt);
  }
  for (std::size_t totals = 0; totals < scope_.totals.size(); ++totals) {
    if (!scope_.totals[totals].variables[variable] || (needs_[step] & totals_part(totals)) == 0) continue;
    failure_ = reads_.add(totals);
    if (failure_ != nullptr) return ConditionResult::Failed;
  }
  const Status status = condition.kernel ? reads_.run(*condition.kernel) : Status::Done;
  if (status <= Status::Skipped) return status == Status::Done ? ConditionResult::Yes : ConditionResult::No;
  failure_ = &condition.kernel->message_of(status);
  return ConditionResult::Failed;
}

ConditionResult PatternConditions::test(std::uint32_t step, MatchSummary*& summary,
                                        const VisibleRows& visible, std::int64_t position) {
  if (needs_[step] == 0) {
    Condition& condition = conditions_[pattern_.program[step].variable];
    if (condition.answered_round != round_ || condition.answered_position != position ||
        condition.answer == ConditionResult::Failed)
      condition.answer = evaluate(step, nullptr, visible, position, Visibility::AllRows);
    condition.answered_round = round_;
    condition.answered_position = position;
    summary = nullptr;
    return condition.answer;
  }
  MatchSummary* const made = copy_of(std::exchange(summary, nullptr));
  track(step, bytes_of(made), position);
  const ConditionResult result = evaluate(step, bytes_of(made), visible, position, Visibility::AllRows);
  if (result != ConditionResult::Yes || needs_[step + 1] == 0) {
    release(made);
    return result;
  }
  keep_only(needs_[step + 1], bytes_of(made));
  summary = intern(made);
  return result;
}

bool PatternConditions::fails_on_row_alone(std::uint32_t step, const VisibleRows& visible,
                                           std::int64_t position) {
  if (!conditions_[pattern_.program[step].variable].may_fail) return false;
  MatchSummary* const made = copy_of(nullptr);
  const ConditionResult result =
      evaluate(step, bytes_of(made), visible, position, Visibility::CurrentRowOnly);
  release(made);
  return result == ConditionResult::Failed;
}

}  // namespace weir

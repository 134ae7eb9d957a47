#include "operators/pattern/nfa.hpp"

#include <fmt/core.h>

#include "base/memory/budget.hpp"
#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {

using Step = plan::PatternStep::Kind;
using Outcome = Nfa::Outcome;
using ConditionResult = PatternConditions::ConditionResult;

void PartialMatchLimit::fail() const {
  throw Error(
      fmt::format("the project has stopped, as the pattern of {} ({}) has passed max_partial_matches, which "
                  "is {}; WITHIN or "
                  "EXPIRE AFTER ends old partial matches",
                  node_.target, node_.statement.file_and_line(), with_thousands(max_count_)));
}

Nfa::Nfa(const plan::RowPattern& pattern, PatternConditions& conditions, const PartialMatchLimit& limit,
         FailureHandler on_failure)
    : program_(pattern.program),
      conditions_(conditions),
      limit_(limit),
      on_failure_(std::move(on_failure)),
      reached_for_(program_.size()) {}

void Nfa::start_list() {
  Budget::check();
  next_.clear();
  reached_.clear();
  ++list_;
}

// Of two partial matches with the same step and summary, only the preferred one can matter.
bool Nfa::is_new(const PartialMatch& partial) {
  if (partial.summary == nullptr) return std::exchange(reached_for_[partial.step], list_) != list_;
  const auto is_same = [&](const PartialMatch& other) {
    return other.step == partial.step && other.summary == partial.summary;
  };
  return reached_.find_or_add(partial.hash(), partial, is_same).second;
}

bool Nfa::follow_epsilon(PartialMatch from, const VisibleRows& visible, std::int64_t position) {
  for (unfollowed_.assign(1, from.step); !unfollowed_.empty();) {
    from.step = unfollowed_.back();
    unfollowed_.pop_back();
    if (!is_new(from)) continue;
    const plan::PatternStep& step = program_[from.step];
    switch (step.kind) {
      case Step::Accept: matched_trail_ = from.trail; return true;
      case Step::Row: next_.push_back(from); break;
      case Step::Jump: unfollowed_.push_back(step.target); break;
      case Step::PreferNext: unfollowed_.insert(unfollowed_.end(), {step.target, from.step + 1}); break;
      case Step::PreferTarget: unfollowed_.insert(unfollowed_.end(), {from.step + 1, step.target}); break;
      case Step::AtStart:
        if (position == 0) unfollowed_.push_back(from.step + 1);
        break;
      case Step::AtEnd:
        visible.is_partition_end&& position == visible.end ? unfollowed_.push_back(from.step + 1)
                                                           : next_.push_back(from);
    }
  }
  limit_.check(next_.size());
  return false;
}

Outcome Nfa::begin(const VisibleRows& visible, std::int64_t position) {
  start_list();
  return follow_epsilon({}, visible, position) ? Outcome::Match : Outcome::NoMatch;
}

Outcome Nfa::take_row(std::span<const PartialMatch> partial_matches, const VisibleRows& visible,
                      std::int64_t position) {
  start_list();
  for (auto [step, trail, summary] : partial_matches) {
    if (program_[step].kind != Step::Row) continue;
    const ConditionResult result = conditions_.test(step, summary, visible, position);
    if (result == ConditionResult::AwaitsRows) return Outcome::AwaitsRows;
    if (result == ConditionResult::Failed && !is_tracing_)
      on_failure_(conditions_.failure(), visible.rows[position]);
    if (result != ConditionResult::Yes) continue;
    if (is_tracing_ && (trail == 0 || trails_[trail].step != step)) {
      trails_.push_back({trail, step, position});
      trail = trails_.size() - 1;
    }
    if (follow_epsilon({step + 1, trail, summary}, visible, position + 1)) return Outcome::Match;
  }
  return Outcome::NoMatch;
}

Outcome Nfa::take_end(std::span<const PartialMatch> partial_matches, const VisibleRows& visible) {
  start_list();
  const auto matches = [&](const PartialMatch& partial) {
    return follow_epsilon(partial, visible, visible.end);
  };
  return std::ranges::any_of(partial_matches, matches) ? Outcome::Match : Outcome::NoMatch;
}

bool Nfa::trace(const VisibleRows& visible, std::int64_t start, std::int64_t end,
                std::vector<std::uint32_t>& steps) {
  const auto keep_next = [&] {
    for (const PartialMatch& partial : next_) PatternConditions::retain(partial.summary);
    for (const PartialMatch& partial : traced_) conditions_.release(partial.summary);
    traced_ = next_;
    conditions_.new_round();
  };
  is_tracing_ = true;
  trails_.resize(1);
  Outcome outcome = begin(visible, start);
  for (std::int64_t position = start; position < end; ++position) {
    keep_next();
    outcome = take_row(traced_, visible, position);
  }
  next_.clear();
  keep_next();
  is_tracing_ = false;

  steps.resize(end - start);
  for (std::uint32_t at = outcome == Outcome::Match ? matched_trail_ : 0; at != 0; at = trails_[at].before) {
    for (; end > trails_[at].start; --end) steps[end - 1 - start] = trails_[at].step;
  }
  return outcome == Outcome::Match;
}

}  // namespace weir

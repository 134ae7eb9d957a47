#include "operators/pattern/dfa.hpp"

namespace weir {
namespace {

using Step = plan::PatternStep::Kind;

/// The limit on the entries of the transition table and the origins together, which bounds the memory at a
/// few MiB.
constexpr std::size_t kMaxDfaEntries = 100'000;

/// Follows the steps that take no row, in the order of preference, and none of them twice.
class EpsilonClosure {
 public:
  explicit EpsilonClosure(const std::vector<plan::PatternStep>& program)
      : program_(program), is_reached_(program.size()) {}

  /// Adds the steps that take a row to `steps`. Stops, and returns true, at a match.
  bool follow(std::uint32_t from, std::vector<std::uint32_t>& steps) {
    for (std::vector unfollowed{from}; !unfollowed.empty();) {
      const std::uint32_t at = unfollowed.back();
      unfollowed.pop_back();
      if (is_reached_[at]) continue;
      is_reached_[at] = true;
      const plan::PatternStep& step = program_[at];
      if (step.kind == Step::Accept) return true;
      if (step.kind == Step::Row) {
        steps.push_back(at);
        continue;
      }
      if (step.kind == Step::PreferTarget) unfollowed.push_back(at + 1);
      unfollowed.push_back(step.target);
      if (step.kind == Step::PreferNext) unfollowed.push_back(at + 1);
    }
    return false;
  }

 private:
  const std::vector<plan::PatternStep>& program_;
  std::vector<bool> is_reached_;
};

}  // namespace

bool Dfa::can_run(const std::vector<plan::PatternStep>& program) {
  const auto is_anchor = [](const plan::PatternStep& step) {
    return step.kind == Step::AtStart || step.kind == Step::AtEnd;
  };
  std::vector<std::uint32_t> first_steps;
  return std::ranges::none_of(program, is_anchor) && !EpsilonClosure(program).follow(0, first_steps);
}

Dfa::Dfa(const std::vector<plan::PatternStep>& program, std::vector<std::uint32_t> bits,
         std::size_t bit_count)
    : program_(program), bits_(std::move(bits)), bit_count_(bit_count) {
  state_of({});
}

Dfa::State Dfa::state_of(Contents contents) {
  if (contents.partial_matches.empty()) contents.has_match = false;
  const auto [found, is_new] = states_.try_emplace(std::move(contents), contents_.size());
  if (is_new) {
    contents_.push_back(&found->first);
    table_.resize(contents_.size() << bit_count_, kUnknown);
  }
  return found->second;
}

// Builds the transition from `from` for a row that meets the conditions in `met`, or returns null if the DFA
// is full. A later attempt gives up each step that an earlier one has, as only the earliest match is looked
// for.
const Dfa::Transition* Dfa::add_transition(State from, std::uint32_t met) {
  if (table_.size() + origins_.size() > kMaxDfaEntries) return nullptr;
  const Contents& before = *contents_[from];
  std::vector<PartialMatch> takers = before.partial_matches;
  std::vector<std::uint32_t> steps;
  if (!before.has_match) EpsilonClosure(program_).follow(0, steps);
  for (const std::uint32_t step : steps) takers.push_back({step, kNewAttempt});

  Transition transition{.number = static_cast<std::uint32_t>(transitions_.size()),
                        .origins = static_cast<std::uint32_t>(origins_.size())};
  Contents after;
  EpsilonClosure closure(program_);
  std::vector<std::uint32_t> open_attempts;
  for (std::uint32_t place = 0; place < takers.size() && !transition.finds_match; ++place) {
    const auto [step, attempt] = takers[place];
    if ((bits_[step] & ~met) != 0) continue;
    steps.clear();
    transition.finds_match = closure.follow(step + 1, steps);
    for (const std::uint32_t next : steps) {
      if (open_attempts.empty() || open_attempts.back() != attempt) open_attempts.push_back(attempt);
      after.partial_matches.push_back({next, static_cast<std::uint32_t>(open_attempts.size() - 1)});
    }
    origins_.insert(origins_.end(), steps.size() + (transition.finds_match ? 1 : 0),
                    {attempt == kNewAttempt ? kNewAttempt : place, step});
  }
  after.has_match = before.has_match || transition.finds_match;
  transition.partial_matches = after.partial_matches.size();
  transition.keeps_head = !open_attempts.empty() && open_attempts.front() == 0;
  transition.to = state_of(std::move(after));
  table_[from << bit_count_ | met] = transition.number;
  return &transitions_.emplace_back(transition);
}

std::int64_t Dfa::head_after(const PatternRows& rows, std::int64_t position) const {
  for (std::uint32_t place = 0;; --position) {
    place = origins_[transition_of(rows, position).origins + place].place;
    if (place == kNewAttempt) return position;
  }
}

std::int64_t Dfa::trace(const PatternRows& rows, std::int64_t end, std::vector<std::uint32_t>& steps) const {
  steps.clear();
  std::int64_t start = end;
  for (std::uint32_t place = transition_of(rows, end - 1).partial_matches; place != kNewAttempt;) {
    const Origin& origin = origins_[transition_of(rows, --start).origins + place];
    steps.push_back(origin.step);
    place = origin.place;
  }
  std::ranges::reverse(steps);
  return start;
}

}  // namespace weir

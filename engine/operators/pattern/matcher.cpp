#include "operators/pattern/matcher.hpp"

namespace weir {

using Output = ast::MatchRecognize::Output;
using Skip = ast::MatchRecognize::Skip;

PatternMatcher::PatternMatcher(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                               KernelContext& context, ir::Backend& backend, std::size_t max_partial_matches,
                               PatternMeasures::Receiver receiver)
    : pattern_(*node.as<plan::RowPattern>()),
      may_overtake_(pattern_.skip == Skip::ToNextRow && pattern_.output != Output::AllRowsAndUnmatched &&
                    !is_one_by_one_ && !pattern_.measures.reads_any(plan::PatternRead::Of::MatchNumber) &&
                    !pattern_.measures.looks_ahead()),
      fail_(receiver.fail),
      limit_(node, max_partial_matches, context.pool),
      conditions_(pattern_, held, keys, context, backend),
      nfa_(pattern_, conditions_, limit_,
           [this](const std::string& message, const std::byte* row) { report(message, row); }),
      attempts_(conditions_, nfa_, limit_, context.pool),
      measures_(node, held, keys, context, backend, std::move(receiver)) {
  if (may_overtake_ || pattern_.output == Output::AllRowsAndUnmatched || pattern_.measures.looks_ahead() ||
      !Dfa::can_run(pattern_.program))
    return;
  if (std::optional<FixedOffsetConditions> fixed = FixedOffsetConditions::of(pattern_)) {
    dfa_.emplace(pattern_.program, fixed->bits, fixed->conditions.size());
    mask_.emplace(std::move(*fixed), held, context, backend);
  }
}

void PatternMatcher::report(const std::string& message, const std::byte* row) {
  if (!is_resuming_ && std::exchange(reported_row_, row) != row) fail_(message, row, Dropped::Nothing);
}

VisibleRows PatternMatcher::visible_rows_from(const KeyMatchState& partition, std::int64_t start) const {
  VisibleRows visible = visible_rows(partition);
  visible.is_closed |= start == expiring_;
  return visible;
}

// Whether a condition fails on the newest row's own values. A row that an open attempt takes is kept,
// whatever else fails on it.
bool PatternMatcher::newest_row_fails(const KeyMatchState& partition) {
  using ConditionResult = PatternConditions::ConditionResult;
  const VisibleRows visible = visible_rows(partition);
  const std::int64_t newest = visible.end - 1;
  const auto has_any = [&](const auto& is_such) {
    for (const AttemptGroup* group = partition.groups; group != nullptr; group = group->next) {
      if (group->position == newest && std::ranges::any_of(group->partial_matches, is_such)) return true;
    }
    return false;
  };
  const auto takes_rows = [&](const PartialMatch& partial) {
    return pattern_.program[partial.step].kind == plan::PatternStep::Kind::Row;
  };
  const auto takes_it = [&](PartialMatch partial) {
    return takes_rows(partial) &&
           conditions_.test(partial.step, partial.summary, visible, newest) == ConditionResult::Yes;
  };
  const auto fails = [&](PartialMatch partial) {
    if (!takes_rows(partial) || !conditions_.fails_on_row_alone(partial.step, visible, newest) ||
        conditions_.test(partial.step, partial.summary, visible, newest) != ConditionResult::Failed)
      return false;
    row_failure_ = conditions_.failure();
    return true;
  };
  conditions_.new_round();
  nfa_.begin(visible, newest);
  return (has_any(fails) || std::ranges::any_of(nfa_.next(), fails)) && !has_any(takes_it);
}

const std::string* PatternMatcher::take_newest(KeyMatchState& partition, const std::byte* key) {
  reported_row_ = nullptr;
  if (partition.is_scanned) {
    scan_from(partition, key, partition.unstarted);
    if (partition.unstarted == partition.rows.end()) return nullptr;
  }
  if (conditions_.may_fail()) {
    if (newest_row_fails(partition)) return &row_failure_;
    // The open attempts go first, so that a row that a match takes is not tried as a start, where it could
    // fail needlessly.
    attempts_.advance(partition.groups, visible_rows(partition), leader_of(partition));
    settle(partition, key);
  }
  advance(partition);
  settle(partition, key);
  if (dfa_ && partition.rows.end() - partition.head <= kMaxRowsToStartScan) start_scanning(partition, key);
  return nullptr;
}

// The head's group leads, because if the head ever matches, it skips all the attempts that have started by
// then. There is no leader under WITHIN, where those attempts may outlive the head.
AttemptGroup* PatternMatcher::leader_of(const KeyMatchState& partition) const {
  const bool has_leader = pattern_.skip == Skip::PastLastRow && !pattern_.within && !partition.is_settled();
  return has_leader ? partition.rows.attempt(partition.head).group : nullptr;
}

void PatternMatcher::time_out(KeyMatchState& partition, const std::byte* key, std::int64_t position) {
  reported_row_ = nullptr;
  if (partition.is_scanned && partition.rows.end() - position <= kMaxRescanRows)
    return time_out_scanned(partition, key);
  stop_scanning(partition, key);
  expiring_ = position;
  attempts_.time_out(visible_rows_from(partition, position), position);
  settle(partition, key);
  expiring_.reset();
}

void PatternMatcher::end(KeyMatchState& partition, const std::byte* key) {
  reported_row_ = nullptr;
  stop_scanning(partition, key);
  partition.has_ended = true;
  advance(partition);
  settle(partition, key);
}

void PatternMatcher::restore(KeyMatchState& partition, const std::byte* key,
                             const std::vector<bool>& is_undecided) {
  const std::vector from_head(is_undecided.begin() + (partition.head - partition.rows.first()),
                              is_undecided.end());
  partition.is_scanned &= std::ranges::count(from_head, false) == 0;
  partition.is_scanned ? scan_from(partition, key, partition.head) : resume(partition, from_head);
}

// `is_undecided` begins at the head.
void PatternMatcher::resume(KeyMatchState& partition, const std::vector<bool>& is_undecided) {
  is_resuming_ = true;
  VisibleRows visible = visible_rows(partition);
  for (std::int64_t position = partition.head; position < partition.head + std::ssize(is_undecided);
       ++position) {
    visible.end = position + 1;
    if (is_undecided[position - partition.head]) attempts_.start(partition.groups, visible, position);
    attempts_.advance(partition.groups, visible, leader_of(partition));
  }
  attempts_.matched().clear();
  is_resuming_ = false;
}

void PatternMatcher::advance(KeyMatchState& partition) {
  const VisibleRows visible = visible_rows(partition);
  const std::int64_t end = is_one_by_one_ ? std::min(partition.head + 1, visible.end) : visible.end;
  for (; partition.unstarted < end; ++partition.unstarted)
    attempts_.start(partition.groups, visible, partition.unstarted);
  attempts_.advance(partition.groups, visible, leader_of(partition));
}

void PatternMatcher::settle(KeyMatchState& partition, const std::byte* key) {
  std::vector<std::int64_t>& matched = attempts_.matched();
  if (!may_overtake_) matched.clear();
  std::ranges::sort(matched);
  for (const std::int64_t start : matched) {
    publish_match(partition, key, start);
    attempts_.abandon(partition.rows, start);
  }
  while (!partition.is_settled()) {
    if (partition.head == partition.unstarted) advance(partition);
    const Attempt& attempt = partition.rows.attempt(partition.head);
    if (attempt.group != nullptr) {
      // Any better match that the head finds will cover these rows too.
      if (pattern_.skip == Skip::PastLastRow) skip_to(partition, PatternAttempts::best_end(attempt));
      break;
    }
    std::int64_t next = partition.head + 1;
    if (attempt.end != kNoMatch) {
      if (!publish_match(partition, key, partition.head)) break;
      next = std::max(next, next_start(partition));
    } else if (pattern_.output == Output::AllRowsAndUnmatched && partition.head >= partition.uncovered) {
      measures_.publish_unmatched(partition.rows[partition.head]);
    }
    skip_to(partition, next);
    partition.head = next;
  }
  matched.clear();
  attempts_.sweep(partition.groups);
}

void PatternMatcher::skip_to(KeyMatchState& partition, std::int64_t position) {
  for (std::int64_t at = std::max(partition.head + 1, partition.unskipped); at < position; ++at)
    attempts_.abandon(partition.rows, at);
  partition.unskipped = std::max(partition.unskipped, position);
  partition.unstarted = std::max(partition.unstarted, position);
}

bool PatternMatcher::publish_match(KeyMatchState& partition, const std::byte* key, std::int64_t start) {
  const std::int64_t end = partition.rows.attempt(start).end;
  VisibleRows visible = visible_rows_from(partition, start);
  const bool will_see_more = !std::exchange(visible.is_closed, true);
  if (!nfa_.trace(visible, start, end, steps_)) {
    fail_("a function in DEFINE has given two answers for the same arguments", partition.rows[start],
          Dropped::Result);
    steps_.clear();
    return true;
  }
  visible.is_closed = !will_see_more;
  if (!measures_.publish({key, visible, start, steps_})) return false;
  ++partition.matches;
  partition.uncovered = std::max(partition.uncovered, end);
  return true;
}

std::int64_t PatternMatcher::next_start(const KeyMatchState& partition) {
  if (pattern_.skip == Skip::ToNextRow || steps_.empty()) return partition.head + 1;
  if (pattern_.skip == Skip::PastLastRow) return partition.head + std::ssize(steps_);
  std::optional<std::int64_t> target;
  for (std::int64_t row = 0; row < std::ssize(steps_) && !(target && pattern_.skip == Skip::ToFirst); ++row) {
    if (pattern_.skip_target[pattern_.program[steps_[row]].variable]) target = row;
  }
  if (target.value_or(0) == 0) {
    fail_(target ? "AFTER MATCH SKIP leads to the match's own first row"
                 : "AFTER MATCH SKIP names a variable that this match has no row of",
          partition.rows[partition.head], Dropped::Nothing);
  }
  return partition.head + target.value_or(0);
}

}  // namespace weir

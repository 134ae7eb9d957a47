#include "operators/pattern/attempts.hpp"

#include <functional>
#include <memory>

namespace weir {

using Outcome = Nfa::Outcome;

void PatternAttempts::set_partial_matches(AttemptGroup& group,
                                          std::span<const PartialMatch> partial_matches) {
  std::span<PartialMatch>& own = group.partial_matches;
  for (const PartialMatch& partial : partial_matches) PatternConditions::retain(partial.summary);
  for (const PartialMatch& partial : own) conditions_.release(partial.summary);
  uncounted_ += std::ssize(partial_matches) - std::ssize(own);
  if (own.size() != partial_matches.size()) {
    if (!own.empty()) pool_.release(reinterpret_cast<std::byte*>(own.data()), own.size_bytes());
    own = {partial_matches.empty()
               ? nullptr
               : reinterpret_cast<PartialMatch*>(pool_.allocate(partial_matches.size_bytes())),
           partial_matches.size()};
  }
  std::ranges::uninitialized_copy(partial_matches, own);
}

void PatternAttempts::record_outcome(AttemptGroup& group, Outcome outcome) {
  set_partial_matches(group, nfa_.next());
  if (outcome != Outcome::Match) return;
  ++group.matches;
  group.end = group.position;
}

void PatternAttempts::start(AttemptGroup*& groups, const VisibleRows& visible, std::int64_t position) {
  groups = new (pool_.allocate(sizeof(AttemptGroup))) AttemptGroup{groups, position};
  visible.rows.attempt(position).group = groups;
  record_outcome(*groups, nfa_.begin(visible, position));
}

void PatternAttempts::run(AttemptGroup& group, const VisibleRows& visible) {
  while (group.position < visible.end && !group.partial_matches.empty()) {
    const Outcome outcome = nfa_.take_row(group.partial_matches, visible, group.position);
    if (outcome == Outcome::AwaitsRows) return;
    ++group.position;
    record_outcome(group, outcome);
  }
  if (visible.is_partition_end) record_outcome(group, nfa_.take_end(group.partial_matches, visible));
  if (visible.is_closed) set_partial_matches(group, {});
}

void PatternAttempts::run_leader(AttemptGroup& leader, const VisibleRows& visible) {
  run(leader, visible);
  for (const PartialMatch& partial : leader.partial_matches) {
    if (leader.position == visible.end)
      of_leader_.find_or_add(partial.hash(), partial, std::bind_front(std::equal_to<>(), partial));
  }
}

void PatternAttempts::yield_to_leader(AttemptGroup& group) {
  kept_.clear();
  for (const PartialMatch& partial : group.partial_matches) {
    if (!of_leader_.contains(partial.hash(), std::bind_front(std::equal_to<>(), partial)))
      kept_.push_back(partial);
  }
  if (kept_.size() != group.partial_matches.size()) set_partial_matches(group, kept_);
}

void PatternAttempts::advance(AttemptGroup*& groups, const VisibleRows& visible, AttemptGroup* leader) {
  conditions_.new_round();
  distinct_.clear();
  of_leader_.clear();
  if (leader != nullptr) run_leader(*leader, visible);
  for (AttemptGroup* group = groups; group != nullptr; group = group->next) {
    if (group != leader) run(*group, visible);
    if (leader != nullptr && group != leader && group->position == visible.end) yield_to_leader(*group);
    if (!group->partial_matches.empty()) {
      merge_with_equal(*group, visible.rows);
      continue;
    }
    while (group->members != 0) {
      const std::int64_t member = group->first_member;
      leave(visible.rows, member);
      if (visible.rows.attempt(member).end != kNoMatch) matched_.push_back(member);
    }
  }
  sweep(groups);
  limit_.add(std::exchange(uncounted_, 0));
}

// The smaller group joins the larger, so that no attempt moves often.
void PatternAttempts::merge_with_equal(AttemptGroup& group, const PatternRows& rows) {
  std::uint64_t hash = group.position;
  for (const PartialMatch& partial : group.partial_matches) hash = hash * kHashMultiplier + partial.hash();
  const auto [larger, is_new] = distinct_.find_or_add(hash, &group, [&](const AttemptGroup* other) {
    return other->position == group.position &&
           std::ranges::equal(other->partial_matches, group.partial_matches);
  });
  if (is_new) return;
  AttemptGroup* smaller = &group;
  if (smaller->members > larger->members) std::swap(smaller, larger);
  while (smaller->members != 0) {
    const std::int64_t member = smaller->first_member;
    leave(rows, member);
    Attempt& attempt = rows.attempt(member);
    attempt.group = larger;
    attempt.matches_before = larger->matches;
    attempt.next_member = std::exchange(larger->first_member, member);
    rows.attempt(attempt.next_member).previous_member = member;
    ++larger->members;
  }
}

void PatternAttempts::leave(const PatternRows& rows, std::int64_t position) {
  Attempt& attempt = rows.attempt(position);
  AttemptGroup& group = *attempt.group;
  const std::int64_t previous = attempt.previous_member;
  (previous == Attempt::kNone ? group.first_member : rows.attempt(previous).next_member) =
      attempt.next_member;
  if (attempt.next_member != Attempt::kNone) rows.attempt(attempt.next_member).previous_member = previous;
  attempt = {attempt.time, attempt.number, best_end(attempt)};
  if (--group.members == 0) set_partial_matches(group, {});
}

void PatternAttempts::time_out(const VisibleRows& visible, std::int64_t position) {
  Attempt& attempt = visible.rows.attempt(position);
  if (attempt.group == nullptr) return;
  AttemptGroup alone{nullptr, attempt.group->position};
  if (alone.position < visible.end) set_partial_matches(alone, attempt.group->partial_matches);
  leave(visible.rows, position);
  conditions_.new_round();
  run(alone, visible);
  if (alone.matches != 0) attempt.end = alone.end;
  if (attempt.end != kNoMatch) matched_.push_back(position);
}

void PatternAttempts::abandon(const PatternRows& rows, std::int64_t position) {
  if (rows.attempt(position).group != nullptr) leave(rows, position);
  rows.attempt(position).end = kNoMatch;
}

void PatternAttempts::sweep(AttemptGroup*& groups) {
  for (AttemptGroup** link = &groups; *link != nullptr;) {
    if ((*link)->members != 0) {
      link = &(*link)->next;
    } else {
      pool_.release(reinterpret_cast<std::byte*>(std::exchange(*link, (*link)->next)), sizeof(AttemptGroup));
    }
  }
}

}  // namespace weir

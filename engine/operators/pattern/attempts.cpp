#include "operators/pattern/attempts.hpp"

#include <functional>
#include <memory>

namespace weir {

using Outcome = Nfa::Outcome;

void PatternAttempts::set_partial_matches(AttemptGroup& cohort,
                                          std::span<const PartialMatch> partial_matches) {
  std::span<PartialMatch>& own = cohort.partial_matches;
  for (const PartialMatch& partial : partial_matches) PatternConditions::hold(partial.recollection);
  for (const PartialMatch& partial : own) conditions_.release(partial.recollection);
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

void PatternAttempts::note(AttemptGroup& cohort, Outcome outcome) {
  set_partial_matches(cohort, nfa_.next());
  if (outcome != Outcome::Match) return;
  ++cohort.matches;
  cohort.end = cohort.position;
}

void PatternAttempts::start(AttemptGroup*& cohorts, const VisibleRows& sight, std::int64_t position) {
  cohorts = new (pool_.allocate(sizeof(AttemptGroup))) AttemptGroup{cohorts, position};
  sight.rows.attempt(position).cohort = cohorts;
  note(*cohorts, nfa_.begin(sight, position));
}

void PatternAttempts::run(AttemptGroup& cohort, const VisibleRows& sight) {
  while (cohort.position < sight.end && !cohort.partial_matches.empty()) {
    const Outcome outcome = nfa_.take_row(cohort.partial_matches, sight, cohort.position);
    if (outcome == Outcome::AwaitsRows) return;
    ++cohort.position;
    note(cohort, outcome);
  }
  if (sight.is_partition_end) note(cohort, nfa_.take_end(cohort.partial_matches, sight));
  if (sight.is_closed) set_partial_matches(cohort, {});
}

void PatternAttempts::lead(AttemptGroup& leader, const VisibleRows& sight) {
  run(leader, sight);
  for (const PartialMatch& partial : leader.partial_matches) {
    if (leader.position == sight.end)
      of_leader_.find_or_add(partial.hash(), partial, std::bind_front(std::equal_to<>(), partial));
  }
}

void PatternAttempts::yield_to_leader(AttemptGroup& cohort) {
  kept_.clear();
  for (const PartialMatch& partial : cohort.partial_matches) {
    if (!of_leader_.contains(partial.hash(), std::bind_front(std::equal_to<>(), partial)))
      kept_.push_back(partial);
  }
  if (kept_.size() != cohort.partial_matches.size()) set_partial_matches(cohort, kept_);
}

void PatternAttempts::advance(AttemptGroup*& cohorts, const VisibleRows& sight, AttemptGroup* leader) {
  conditions_.new_round();
  distinct_.clear();
  of_leader_.clear();
  if (leader != nullptr) lead(*leader, sight);
  for (AttemptGroup* cohort = cohorts; cohort != nullptr; cohort = cohort->next) {
    if (cohort != leader) run(*cohort, sight);
    if (leader != nullptr && cohort != leader && cohort->position == sight.end) yield_to_leader(*cohort);
    if (!cohort->partial_matches.empty()) {
      merge_with_equal(*cohort, sight.rows);
      continue;
    }
    while (cohort->members != 0) {
      const std::int64_t member = cohort->first_member;
      leave(sight.rows, member);
      if (sight.rows.attempt(member).end != kNoMatch) matched_.push_back(member);
    }
  }
  sweep(cohorts);
  limit_.add(std::exchange(uncounted_, 0));
}

// The smaller group joins the larger, so that no attempt moves often.
void PatternAttempts::merge_with_equal(AttemptGroup& cohort, const PatternRows& rows) {
  std::uint64_t hash = cohort.position;
  for (const PartialMatch& partial : cohort.partial_matches) hash = hash * kSpreader + partial.hash();
  const auto [larger, is_new] = distinct_.find_or_add(hash, &cohort, [&](const AttemptGroup* other) {
    return other->position == cohort.position &&
           std::ranges::equal(other->partial_matches, cohort.partial_matches);
  });
  if (is_new) return;
  AttemptGroup* smaller = &cohort;
  if (smaller->members > larger->members) std::swap(smaller, larger);
  while (smaller->members != 0) {
    const std::int64_t member = smaller->first_member;
    leave(rows, member);
    Attempt& attempt = rows.attempt(member);
    attempt.cohort = larger;
    attempt.matches_before = larger->matches;
    attempt.next_member = std::exchange(larger->first_member, member);
    rows.attempt(attempt.next_member).previous_member = member;
    ++larger->members;
  }
}

void PatternAttempts::leave(const PatternRows& rows, std::int64_t position) {
  Attempt& attempt = rows.attempt(position);
  AttemptGroup& cohort = *attempt.cohort;
  const std::int64_t previous = attempt.previous_member;
  (previous == Attempt::kNone ? cohort.first_member : rows.attempt(previous).next_member) =
      attempt.next_member;
  if (attempt.next_member != Attempt::kNone) rows.attempt(attempt.next_member).previous_member = previous;
  attempt = {attempt.time, attempt.number, best_end(attempt)};
  if (--cohort.members == 0) set_partial_matches(cohort, {});
}

void PatternAttempts::time_out(const VisibleRows& sight, std::int64_t position) {
  Attempt& attempt = sight.rows.attempt(position);
  if (attempt.cohort == nullptr) return;
  AttemptGroup alone{nullptr, attempt.cohort->position};
  if (alone.position < sight.end) set_partial_matches(alone, attempt.cohort->partial_matches);
  leave(sight.rows, position);
  conditions_.new_round();
  run(alone, sight);
  if (alone.matches != 0) attempt.end = alone.end;
  if (attempt.end != kNoMatch) matched_.push_back(position);
}

void PatternAttempts::abandon(const PatternRows& rows, std::int64_t position) {
  if (rows.attempt(position).cohort != nullptr) leave(rows, position);
  rows.attempt(position).end = kNoMatch;
}

void PatternAttempts::sweep(AttemptGroup*& cohorts) {
  for (AttemptGroup** link = &cohorts; *link != nullptr;) {
    if ((*link)->members != 0) {
      link = &(*link)->next;
    } else {
      pool_.release(reinterpret_cast<std::byte*>(std::exchange(*link, (*link)->next)), sizeof(AttemptGroup));
    }
  }
}

}  // namespace weir

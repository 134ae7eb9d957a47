// Every row starts an attempt at a match. Attempts whose partial matches have become the same go on as one
// cohort, so a run of rows costs the same for each of them however many attempts it holds.
#pragma once

#include "operators/pattern/nfa.hpp"

namespace weir {

struct AttemptGroup {
  /// Of the same key.
  AttemptGroup* next;
  /// Of the row that it takes next. It is behind the newest while NEXT waits.
  std::int64_t position;
  std::int64_t members = 1;
  std::int64_t first_member = position;
  /// Each match that it finds is better than the one before.
  std::int64_t matches = 0;
  std::int64_t end = kNoMatch;
  std::span<PartialMatch> partial_matches = {};
};

/// The undecided attempts of all keys. `cohorts` is always the list of the key whose rows are in sight.
class PatternAttempts {
 public:
  PatternAttempts(PatternConditions& conditions, Nfa& nfa, PartialMatchLimit& limit, Pool& pool)
      : conditions_(conditions), nfa_(nfa), limit_(limit), pool_(pool) {}

  void start(AttemptGroup*& cohorts, const VisibleRows& sight, std::int64_t position);
  /// Takes them all as far as they can see. Adds those that are now sure of their match to `matched`.
  /// The others give up each partial match that `leader`, if there is one, has too.
  void advance(AttemptGroup*& cohorts, const VisibleRows& sight, AttemptGroup* leader);
  std::vector<std::int64_t>& matched() { return matched_; }

  /// Decides one attempt on the rows so far.
  void time_out(const VisibleRows& sight, std::int64_t position);
  /// Ends one with no match.
  void abandon(const PatternRows& rows, std::int64_t position);
  /// Frees the cohorts that have lost all their members.
  void sweep(AttemptGroup*& cohorts);

  static std::int64_t best_end(const Attempt& attempt) {
    const AttemptGroup* cohort = attempt.cohort;
    return cohort != nullptr && cohort->matches > attempt.matches_before ? cohort->end : attempt.end;
  }

 private:
  void set_partial_matches(AttemptGroup& cohort, std::span<const PartialMatch> partial_matches);
  void note(AttemptGroup& cohort, Nfa::Outcome outcome);
  void run(AttemptGroup& cohort, const VisibleRows& sight);
  void lead(AttemptGroup& leader, const VisibleRows& sight);
  void yield_to_leader(AttemptGroup& cohort);
  void merge_with_equal(AttemptGroup& cohort, const PatternRows& rows);
  void leave(const PatternRows& rows, std::int64_t position);

  PatternConditions& conditions_;
  Nfa& nfa_;
  PartialMatchLimit& limit_;
  Pool& pool_;
  ScratchSet<AttemptGroup*> distinct_;
  ScratchSet<PartialMatch> of_leader_;
  std::vector<PartialMatch> kept_;
  std::vector<std::int64_t> matched_;
  /// The change that the limit has not heard of, as attempts are counted only once they have merged.
  std::int64_t uncounted_ = 0;
};

}  // namespace weir

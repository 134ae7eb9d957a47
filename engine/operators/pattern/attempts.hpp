// Every row starts an attempt at a match. Attempts whose partial matches have become the same go on as one
// cohort, so a run of rows costs the same for each of them however many attempts it holds.
#pragma once

#include "operators/pattern/nfa.hpp"

namespace weir {

struct Cohort {
  /// Of the same key.
  Cohort* next;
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
  PatternAttempts(PatternConditions& conditions, PatternStepper& stepper, PartialMatchLimit& limit,
                  Pool& pool)
      : conditions_(conditions), stepper_(stepper), limit_(limit), pool_(pool) {}

  void start(Cohort*& cohorts, const RowsInSight& sight, std::int64_t position);
  /// Takes them all as far as they can see. Adds those that are now sure of their match to `matched`.
  /// The others give up each partial match that `leader`, if there is one, has too.
  void advance(Cohort*& cohorts, const RowsInSight& sight, Cohort* leader);
  std::vector<std::int64_t>& matched() { return matched_; }

  /// Decides one attempt on the rows so far.
  void time_out(const RowsInSight& sight, std::int64_t position);
  /// Ends one with no match.
  void abandon(const PatternRows& rows, std::int64_t position);
  /// Frees the cohorts that have lost all their members.
  void sweep(Cohort*& cohorts);

  static std::int64_t best_end(const Attempt& attempt) {
    const Cohort* cohort = attempt.cohort;
    return cohort != nullptr && cohort->matches > attempt.matches_before ? cohort->end : attempt.end;
  }

 private:
  void set_partial_matches(Cohort& cohort, std::span<const PartialMatch> partial_matches);
  void note(Cohort& cohort, PatternStepper::Outcome outcome);
  void run(Cohort& cohort, const RowsInSight& sight);
  void lead(Cohort& leader, const RowsInSight& sight);
  void yield_to_leader(Cohort& cohort);
  void merge_with_equal(Cohort& cohort, const PatternRows& rows);
  void leave(const PatternRows& rows, std::int64_t position);

  PatternConditions& conditions_;
  PatternStepper& stepper_;
  PartialMatchLimit& limit_;
  Pool& pool_;
  ScratchSet<Cohort*> distinct_;
  ScratchSet<PartialMatch> of_leader_;
  std::vector<PartialMatch> kept_;
  std::vector<std::int64_t> matched_;
  /// The change that the limit has not heard of, as attempts are counted only once they have merged.
  std::int64_t uncounted_ = 0;
};

}  // namespace weir

// Every row starts an attempt at a match. Attempts whose partial matches have become the same continue as one
// group, so the cost of a row does not grow with the number of such attempts.
#pragma once

#include "operators/pattern/nfa.hpp"

namespace weir {

struct AttemptGroup {
  /// The next group of the same key.
  AttemptGroup* next;
  /// The position of the row that the group takes next. It lags behind the newest row while a NEXT waits.
  std::int64_t position;
  std::int64_t members = 1;
  std::int64_t first_member = position;
  /// How many matches the group has found, and the end of the last. Each is preferred to the one before.
  std::int64_t matches = 0;
  std::int64_t end = kNoMatch;
  std::span<PartialMatch> partial_matches = {};
};

/// Runs the undecided attempts of all keys. A `groups` parameter is always the list of the key whose rows are
/// `visible`.
class PatternAttempts {
 public:
  PatternAttempts(PatternConditions& conditions, Nfa& nfa, PartialMatchLimit& limit, Pool& pool)
      : conditions_(conditions), nfa_(nfa), limit_(limit), pool_(pool) {}

  void start(AttemptGroup*& groups, const VisibleRows& visible, std::int64_t position);
  /// Advances all the groups over the visible rows, and adds the attempts whose match is now certain to
  /// `matched`. If there is a `leader`, the other groups drop each partial match that it has too.
  void advance(AttemptGroup*& groups, const VisibleRows& visible, AttemptGroup* leader);
  std::vector<std::int64_t>& matched() { return matched_; }

  /// Decides one attempt on the rows so far.
  void time_out(const VisibleRows& visible, std::int64_t position);
  /// Ends one attempt with no match.
  void abandon(const PatternRows& rows, std::int64_t position);
  /// Frees the groups that have lost all their members.
  void sweep(AttemptGroup*& groups);

  static std::int64_t best_end(const Attempt& attempt) {
    const AttemptGroup* group = attempt.group;
    return group != nullptr && group->matches > attempt.matches_before ? group->end : attempt.end;
  }

 private:
  void set_partial_matches(AttemptGroup& group, std::span<const PartialMatch> partial_matches);
  void record_outcome(AttemptGroup& group, Nfa::Outcome outcome);
  void run(AttemptGroup& group, const VisibleRows& visible);
  void run_leader(AttemptGroup& leader, const VisibleRows& visible);
  void yield_to_leader(AttemptGroup& group);
  void merge_with_equal(AttemptGroup& group, const PatternRows& rows);
  void leave(const PatternRows& rows, std::int64_t position);

  PatternConditions& conditions_;
  Nfa& nfa_;
  PartialMatchLimit& limit_;
  Pool& pool_;
  ScratchSet<AttemptGroup*> distinct_;
  ScratchSet<PartialMatch> of_leader_;
  std::vector<PartialMatch> kept_;
  std::vector<std::int64_t> matched_;
  /// The change in partial matches that is not yet added to `limit_`, as attempts are counted only once they
  /// have merged.
  std::int64_t uncounted_ = 0;
  Pool::OnClear on_clear_{pool_, [this] { uncounted_ = 0; }};
};

}  // namespace weir

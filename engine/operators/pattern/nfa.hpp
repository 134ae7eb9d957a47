// Runs a pattern's program as an NFA: on all its paths at once, a row at a time, as Thompson and Pike did for
// text.
#pragma once

#include <span>

#include "operators/pattern/conditions.hpp"

namespace weir {

/// One path on which an attempt may yet match. It stands at a step that takes a row, or at the end anchor. It
/// has no history, only a summary of what later conditions will read, which is what lets attempts merge.
struct PartialMatch {
  std::uint32_t step;
  /// An index into `Nfa::trails_`. It is used only while a match is traced.
  std::uint32_t trail;
  MatchSummary* summary;

  bool operator==(const PartialMatch&) const = default;
  std::uint64_t hash() const { return std::bit_cast<std::uintptr_t>(summary) * kHashMultiplier + step; }
};

/// Counts a statement's partial matches, and enforces `max_partial_matches`.
class PartialMatchLimit {
 public:
  PartialMatchLimit(const plan::Node& node, std::size_t max_count, Pool& pool)
      : node_(node), max_count_(max_count), on_clear_(pool, [this] { count_ = 0; }) {}

  void add(std::int64_t change) {
    count_ += change;
    check(count_);
  }
  /// Throws an Error, which ends the project, if `count` is past the limit.
  void check(std::size_t count) const {
    if (count > max_count_) [[unlikely]]
      fail();
  }

 private:
  [[noreturn]] void fail() const;

  const plan::Node& node_;
  std::size_t max_count_;
  std::size_t count_ = 0;
  Pool::OnClear on_clear_;
};

/// Lists of partial matches are in the order of preference. `begin`, `take_row` and `take_end` each leave
/// such a list in `next`, whose summaries last until `PatternConditions::new_round`, and return whether they
/// found a match. That match is preferred to any found before, and any that `next` leads to is preferred to
/// it.
class Nfa {
 public:
  enum class Outcome { NoMatch, Match, AwaitsRows };
  using FailureHandler = std::function<void(const std::string& message, const std::byte* row)>;

  Nfa(const plan::RowPattern& pattern, PatternConditions& conditions, const PartialMatchLimit& limit,
      FailureHandler on_failure);

  Outcome begin(const VisibleRows& visible, std::int64_t position);
  Outcome take_row(std::span<const PartialMatch> partial_matches, const VisibleRows& visible,
                   std::int64_t position);
  /// Advances partial matches that stand after a key's last row, where the end anchor holds.
  Outcome take_end(std::span<const PartialMatch> partial_matches, const VisibleRows& visible);
  const std::vector<PartialMatch>& next() const { return next_; }

  /// Matches the rows from `start` to `end` again, to learn which step takes each. Returns false if a
  /// condition has changed its answer.
  bool trace(const VisibleRows& visible, std::int64_t start, std::int64_t end,
             std::vector<std::uint32_t>& steps);

 private:
  /// A run of rows that one step took.
  struct Trail {
    std::uint32_t before;
    std::uint32_t step;
    std::int64_t start;
  };

  void start_list();
  bool is_new(const PartialMatch& partial);
  /// Follows the steps that take no row, and adds the partial matches that it reaches to `next_`. Stops, and
  /// returns true, at a match.
  bool follow_epsilon(PartialMatch from, const VisibleRows& visible, std::int64_t position);

  const std::vector<plan::PatternStep>& program_;
  PatternConditions& conditions_;
  const PartialMatchLimit& limit_;
  FailureHandler on_failure_;
  std::vector<PartialMatch> next_;
  std::vector<std::uint32_t> unfollowed_;
  /// For each step, the number of the latest list in which it was reached with no summary. `reached_` has the
  /// partial matches that do have a summary.
  std::vector<std::uint64_t> reached_for_;
  ScratchSet<PartialMatch> reached_;
  std::uint64_t list_ = 0;

  bool is_tracing_ = false;
  std::vector<Trail> trails_;
  std::uint32_t matched_trail_ = 0;
  std::vector<PartialMatch> traced_;
};

}  // namespace weir

// Runs a pattern's program on all its paths at once, a row at a time, as Thompson and Pike did for text.
#pragma once

#include <span>

#include "operators/pattern/conditions.hpp"

namespace weir {

/// One way in which an attempt may yet match. It stands at a step that takes a row, or at the end's anchor.
struct PartialMatch {
  std::uint32_t step;
  /// While a match is traced.
  std::uint32_t trail;
  MatchSummary* recollection;

  bool operator==(const PartialMatch&) const = default;
  std::uint64_t hash() const { return std::bit_cast<std::uintptr_t>(recollection) * kSpreader + step; }
};

/// Counts a statement's partial matches.
class PartialMatchLimit {
 public:
  PartialMatchLimit(const plan::Node& node, std::size_t most) : node_(node), most_(most) {}

  void add(std::int64_t change) {
    count_ += change;
    check(count_);
  }
  /// Throws an Error, which ends the project.
  void check(std::size_t count) const {
    if (count > most_) [[unlikely]]
      fail();
  }

 private:
  [[noreturn]] void fail() const;

  const plan::Node& node_;
  std::size_t most_;
  std::size_t count_ = 0;
};

/// Lists of partial matches are in the order of preference. Each call leaves such a list in `next`, whose
/// recollections last for the conditions' round, and gives whether it found a match. That is better than any
/// before, and worse than any that `next` may lead to.
class Nfa {
 public:
  enum class Outcome { NoMatch, Match, AwaitsRows };
  using Failures = std::function<void(const std::string& message, const std::byte* row)>;

  Nfa(const plan::RowPattern& pattern, PatternConditions& conditions, const PartialMatchLimit& limit,
      Failures failures);

  Outcome begin(const VisibleRows& sight, std::int64_t position);
  Outcome take_row(std::span<const PartialMatch> partial_matches, const VisibleRows& sight,
                   std::int64_t position);
  /// For those that stand after a key's last row.
  Outcome take_end(std::span<const PartialMatch> partial_matches, const VisibleRows& sight);
  const std::vector<PartialMatch>& next() const { return next_; }

  /// Matches the rows again, and gives the step that takes each. False if a condition has changed its answer.
  bool trace(const VisibleRows& sight, std::int64_t start, std::int64_t end,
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
  /// Follows the steps that take no row.
  bool follow(PartialMatch from, const VisibleRows& sight, std::int64_t position);

  const std::vector<plan::PatternStep>& program_;
  PatternConditions& conditions_;
  const PartialMatchLimit& limit_;
  Failures failures_;
  std::vector<PartialMatch> next_;
  std::vector<std::uint32_t> unfollowed_;
  /// For each step, the latest list for which it was reached with no recollection. `reached_` has the others.
  std::vector<std::uint64_t> reached_for_;
  ScratchSet<PartialMatch> reached_;
  std::uint64_t list_ = 0;

  bool is_tracing_ = false;
  std::vector<Trail> trails_;
  std::uint32_t matched_trail_ = 0;
  std::vector<PartialMatch> traced_;
};

}  // namespace weir

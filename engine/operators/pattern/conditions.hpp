// Tests rows against the conditions of a pattern's DEFINE clause.
#pragma once

#include "base/memory/scratch_set.hpp"
#include "operators/pattern/reads.hpp"

namespace weir {

/// What later conditions will read of a partial match's rows: the positions of some of them, and their
/// aggregates. Those bytes follow this header. A summary is shared and immutable, and a null pointer stands
/// for the summary of no rows.
struct MatchSummary {
  std::int64_t ref_count;
};

class PatternConditions {
 public:
  enum class ConditionResult { No, Yes, AwaitsRows, Failed };

  PatternConditions(const plan::RowPattern& pattern, const RowLayout& held, const lower::KeyLayout& keys,
                    KernelContext& context, ir::Backend& backend);

  /// Tests whether a Row step takes the row. If so, `summary` becomes one that includes the row, and lasts
  /// for this round. Within a round, equal summaries have the same address.
  ConditionResult test(std::uint32_t step, MatchSummary*& summary, const VisibleRows& visible,
                       std::int64_t position);
  /// Whether the step's condition fails with an error even if all other rows read as NULL.
  bool fails_on_row_alone(std::uint32_t step, const VisibleRows& visible, std::int64_t position);
  bool may_fail() const { return may_fail_; }
  /// The message of the latest test that failed.
  const std::string& failure() const { return *failure_; }

  /// Must be called before any test with different visible rows.
  void new_round();

  static void retain(MatchSummary* summary) {
    if (summary != nullptr) ++summary->ref_count;
  }
  void release(MatchSummary* summary) {
    if (summary != nullptr && --summary->ref_count == 0) destroy(summary);
  }

 private:
  /// A set of the parts of a summary: a bit for each navigation, and then for each of the totals. The last
  /// bit stands for all the rest.
  using Parts = std::uint64_t;

  struct Condition {
    std::optional<lower::Kernel> kernel;
    std::vector<std::size_t> navigations;
    Parts parts = 0;
    bool may_fail = false;
    /// The cached result for one row. Only a condition that reads no part of a summary is cached.
    std::int64_t answered_round = -1;
    std::int64_t answered_position = 0;
    ConditionResult answer = ConditionResult::No;
  };

  /// Where a summary records the rows of a navigation that does not start at the current row.
  struct Tracker {
    std::size_t offset = 0;
    std::size_t words = 0;
    bool records_variable = false;
  };

  struct SignatureEntry {
    MatchSummary* summary;
    std::size_t offset;
    std::size_t size;
  };

  static Parts part(std::size_t number) { return Parts{1} << std::min<std::size_t>(number, 63); }
  Parts totals_part(std::size_t totals) const { return part(trackers_.size() + totals); }
  static std::byte* bytes_of(MatchSummary* summary) { return reinterpret_cast<std::byte*>(summary + 1); }

  void lay_out_trackers();
  void compile_condition(std::size_t variable, ir::Backend& backend);
  void find_needs();

  MatchSummary* copy_of(MatchSummary* summary);
  void destroy(MatchSummary* summary);
  void track(std::uint32_t step, std::byte* bytes, std::int64_t position) const;
  void keep_only(Parts parts, std::byte* bytes) const;
  MatchSummary* intern(MatchSummary* made);
  /// Which rows the navigations of a condition can reach.
  enum class Visibility { AllRows, CurrentRowOnly };
  ConditionResult evaluate(std::uint32_t step, std::byte* bytes, const VisibleRows& visible,
                           std::int64_t position, Visibility visibility);

  const plan::RowPattern& pattern_;
  const plan::PatternScope& scope_;
  Pool& pool_;
  PatternReads reads_;
  /// One for each navigation.
  std::vector<Tracker> trackers_;
  /// The bytes of an empty summary: a state of `reads_`, and then the trackers.
  std::vector<std::byte> blank_;
  std::vector<Condition> conditions_;
  /// For each step, the parts of a summary that this step or a later one may read.
  std::vector<Parts> needs_;
  bool may_fail_ = false;
  const std::string* failure_ = nullptr;
  std::int64_t round_ = 0;
  /// The distinct summaries that this round has made.
  std::vector<MatchSummary*> made_;
  /// The signatures of the summaries in `made_`, one after the other.
  std::string signatures_;
  ScratchSet<SignatureEntry> distinct_;
  Pool::OnClear on_clear_{pool_, [this] {
                            made_.clear();
                            new_round();
                          }};
};

}  // namespace weir

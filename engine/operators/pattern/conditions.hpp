#pragma once

#include "base/memory/scratch_set.hpp"
#include "operators/pattern/reads.hpp"

namespace weir {

/// What the conditions that are still to come will read of a partial match's rows: where some of them stand,
/// and their aggregates. Those bytes follow it. It is shared and never changes, and null stands for one of no
/// rows.
struct MatchSummary {
  std::int64_t users;
};

/// Tests rows against DEFINE.
class PatternConditions {
 public:
  enum class Verdict { No, Yes, AwaitsRows, Failed };

  PatternConditions(const plan::RowPattern& pattern, const RowLayout& held, const lower::KeyLayout& keys,
                    KernelContext& context, const KernelCompiler& compile);

  /// Whether a Row step takes the row. If so, `recollection` becomes the one with that row, which lasts for
  /// this round. Within a round, equal ones have one address.
  Verdict test(std::uint32_t step, MatchSummary*& recollection, const VisibleRows& sight,
               std::int64_t position);
  /// Whether that test fails even with NULL for all other rows.
  bool fails_on_row_alone(std::uint32_t step, const VisibleRows& sight, std::int64_t position);
  bool may_fail() const { return may_fail_; }
  /// Of the latest test that failed.
  const std::string& failure() const { return *failure_; }

  /// Comes before any test with another sight.
  void new_round();

  static void hold(MatchSummary* recollection) {
    if (recollection != nullptr) ++recollection->users;
  }
  void release(MatchSummary* recollection) {
    if (recollection != nullptr && --recollection->users == 0) destroy(recollection);
  }

 private:
  /// A bit for each navigation and then for each of the totals. The last bit stands for all the rest.
  using Parts = std::uint64_t;

  struct Condition {
    std::optional<lower::Kernel> kernel;
    std::vector<std::size_t> navigations;
    Parts parts = 0;
    bool may_fail = false;
    /// With no parts, it gives one answer for a row.
    std::int64_t answered_round = -1;
    std::int64_t answered_position = 0;
    Verdict answer = Verdict::No;
  };

  /// Follows the rows of a navigation that does not start at the current one.
  struct Tracker {
    std::size_t offset = 0;
    std::size_t words = 0;
    bool tells_variable = false;
  };

  struct Signed {
    MatchSummary* recollection;
    std::size_t offset;
    std::size_t size;
  };

  static Parts part(std::size_t number) { return Parts{1} << std::min<std::size_t>(number, 63); }
  Parts totals_part(std::size_t totals) const { return part(trackers_.size() + totals); }
  static std::byte* bytes_of(MatchSummary* recollection) {
    return reinterpret_cast<std::byte*>(recollection + 1);
  }

  void lay_out_trackers();
  void compile_condition(std::size_t variable, const KernelCompiler& compile);
  void find_needs();

  MatchSummary* copy_of(MatchSummary* recollection);
  void destroy(MatchSummary* recollection);
  void track(std::uint32_t step, std::byte* bytes, std::int64_t position) const;
  void keep_only(Parts parts, std::byte* bytes) const;
  MatchSummary* shared(MatchSummary* made);
  /// Which rows the navigations of a condition can reach.
  enum class Visibility { AllRows, CurrentRowOnly };
  Verdict answer(std::uint32_t step, std::byte* bytes, const VisibleRows& sight, std::int64_t position,
                 Visibility visibility);

  const plan::RowPattern& pattern_;
  const plan::PatternScope& scope_;
  Pool& pool_;
  PatternReads reads_;
  /// For each navigation.
  std::vector<Tracker> trackers_;
  /// A state of the reads, and then the trackers.
  std::vector<std::byte> blank_;
  std::vector<Condition> conditions_;
  /// For each step, what it or a later one may read.
  std::vector<Parts> needs_;
  bool may_fail_ = false;
  const std::string* failure_ = nullptr;
  std::int64_t round_ = 0;
  std::vector<MatchSummary*> made_;
  /// Of those, one after the other.
  std::string signatures_;
  ScratchSet<Signed> distinct_;
};

}  // namespace weir

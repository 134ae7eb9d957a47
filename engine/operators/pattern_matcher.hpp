#pragma once

#include "operators/pattern_attempts.hpp"
#include "operators/pattern_measures.hpp"

namespace weir {

/// One key's rows, and how far its matching has come.
struct Partition {
  PatternRows rows;
  /// The earliest attempt that has been neither given nor skipped.
  std::int64_t head = rows.first();
  /// Each of these is the first position that has not been: tried, skipped, or given in a match.
  std::int64_t unstarted = head;
  std::int64_t unskipped = head;
  std::int64_t uncovered = head;
  std::int64_t matches = 0;
  Cohort* cohorts = nullptr;
  bool has_ended = false;

  bool is_settled() const { return head == rows.end(); }
};

/// Decides which attempts count, as AFTER MATCH SKIP says, and gives each match as soon as it is sure.
class PatternMatcher {
 public:
  PatternMatcher(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                 KernelContext& context, const KernelCompiler& compile, std::size_t max_partial_matches,
                 PatternMeasures::Receiver receiver);

  // `key` is the partition's record.

  /// After a row is pushed. Gives the message, and changes nothing, if a condition fails on that row's own
  /// values.
  const std::string* take_newest(Partition& partition, const std::byte* key);
  /// The attempt that starts there sees no more rows.
  void time_out(Partition& partition, const std::byte* key, std::int64_t position);
  void end(Partition& partition, const std::byte* key);

  /// For restored rows. Makes those attempts again, in silence.
  void resume(Partition& partition, const std::vector<bool>& is_undecided);

 private:
  static RowsInSight sight_of(const Partition& partition) {
    return {partition.rows, partition.rows.end(), partition.has_ended, partition.has_ended,
            partition.matches + 1};
  }
  RowsInSight sight_from(const Partition& partition, std::int64_t start) const;

  Cohort* leader_of(const Partition& partition) const;
  bool is_spoilt(const Partition& partition);
  void report(const std::string& message, const std::byte* row);

  void advance(Partition& partition);
  void settle(Partition& partition, const std::byte* key);
  bool give(Partition& partition, const std::byte* key, std::int64_t start);
  std::int64_t next_start(const Partition& partition);
  void skip_to(Partition& partition, std::int64_t position);

  const plan::RowPattern& pattern_;
  /// A condition that reads the match's number cannot be tested until all earlier attempts are decided.
  bool is_one_by_one_ = pattern_.definitions.reads_any(plan::PatternRead::Of::MatchNumber);
  /// Whether a match can be given while an earlier attempt is undecided.
  bool may_overtake_;
  std::function<void(const std::string&, const std::byte*)> fail_;
  /// Many partial matches may fail on one row.
  const std::byte* reported_row_ = nullptr;
  /// Why the newest row is spoilt.
  std::string spoiler_;
  bool is_resuming_ = false;
  /// The attempt that is being timed out. All earlier ones are settled, so it is given now or never.
  std::optional<std::int64_t> expiring_;
  PartialMatchLimit limit_;
  PatternConditions conditions_;
  PatternStepper stepper_;
  PatternAttempts attempts_;
  PatternMeasures measures_;
  /// Of the latest match.
  std::vector<std::uint32_t> steps_;
};

}  // namespace weir

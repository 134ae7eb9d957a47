#pragma once

#include "operators/pattern/attempts.hpp"
#include "operators/pattern/dfa.hpp"
#include "operators/pattern/measures.hpp"
#include "operators/pattern/predicate_mask.hpp"

namespace weir {

/// One key's rows, and how far its matching has come.
struct KeyMatchState {
  PatternRows rows;
  /// The earliest attempt that has been neither given nor skipped.
  std::int64_t head = rows.first();
  /// Each of these is the first position that has not been: tried, skipped, or given in a match.
  std::int64_t unstarted = head;
  std::int64_t unskipped = head;
  std::int64_t uncovered = head;
  std::int64_t matches = 0;
  AttemptGroup* cohorts = nullptr;
  /// In place of cohorts, while the automaton runs it.
  struct Scan {
    Dfa::State state = Dfa::kStart;
    std::uint32_t partial_matches = 0;
    /// Of the best match so far.
    std::int64_t end = kNoMatch;
  } scan = {};
  bool is_scanned = false;
  bool has_ended = false;

  bool is_settled() const { return head == rows.end(); }
  bool is_undecided(std::int64_t position) const {
    return is_scanned ? position >= head : rows.attempt(position).cohort != nullptr;
  }
};

/// Decides which attempts count, as AFTER MATCH SKIP says, and gives each match as soon as it is sure.
///
/// Where it can, it scans a key's rows with an automaton. That finds only the earliest match, and then takes
/// the rows after it again. If those are many, or a condition fails, or the automaton is full, the key's
/// attempts are run one by one, until few are open.
class PatternMatcher {
 public:
  PatternMatcher(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                 KernelContext& context, const KernelCompiler& compile, std::size_t max_partial_matches,
                 PatternMeasures::Receiver receiver);

  KeyMatchState new_partition(std::size_t row_size, std::int64_t first) const {
    return {.rows = {row_size, first}, .is_scanned = dfa_.has_value()};
  }

  // `key` is the partition's record.

  /// After a row is pushed. Gives the message, and changes nothing, if a condition fails on that row's own
  /// values.
  const std::string* take_newest(KeyMatchState& partition, const std::byte* key);
  /// The attempt that starts there sees no more rows.
  void time_out(KeyMatchState& partition, const std::byte* key, std::int64_t position);
  void end(KeyMatchState& partition, const std::byte* key);

  /// For restored rows. Makes those attempts again, in silence.
  void restore(KeyMatchState& partition, const std::byte* key, const std::vector<bool>& is_undecided);

 private:
  /// Scanning starts with at most the first number of open rows, and stops rather than take more than the
  /// second again.
  static constexpr std::int64_t kFewRows = 2;
  static constexpr std::int64_t kLongestRescan = 16;

  static VisibleRows sight_of(const KeyMatchState& partition) {
    return {partition.rows, partition.rows.end(), partition.has_ended, partition.has_ended,
            partition.matches + 1};
  }
  VisibleRows sight_from(const KeyMatchState& partition, std::int64_t start) const;

  AttemptGroup* leader_of(const KeyMatchState& partition) const;
  bool is_spoilt(const KeyMatchState& partition);
  void report(const std::string& message, const std::byte* row);

  void resume(KeyMatchState& partition, const std::vector<bool>& is_undecided);
  void advance(KeyMatchState& partition);
  void settle(KeyMatchState& partition, const std::byte* key);
  bool give(KeyMatchState& partition, const std::byte* key, std::int64_t start);
  std::int64_t next_start(const KeyMatchState& partition);
  void skip_to(KeyMatchState& partition, std::int64_t position);

  // In pattern_scanning.cpp.
  void start_scanning(KeyMatchState& partition, const std::byte* key);
  void stop_scanning(KeyMatchState& partition, const std::byte* key);
  void set_scan(KeyMatchState& partition, const KeyMatchState::Scan& scan);
  void scan_from(KeyMatchState& partition, const std::byte* key, std::int64_t position);
  void give_scanned(KeyMatchState& partition, const std::byte* key);
  void time_out_scanned(KeyMatchState& partition, const std::byte* key);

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
  Nfa nfa_;
  PatternAttempts attempts_;
  PatternMeasures measures_;
  std::optional<Dfa> dfa_;
  std::optional<PredicateMask> mask_;
  /// Of the latest match.
  std::vector<std::uint32_t> steps_;
};

}  // namespace weir

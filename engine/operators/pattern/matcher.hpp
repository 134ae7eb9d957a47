// Matches one key's rows at a time, with the NFA or the DFA, and applies AFTER MATCH SKIP.
#pragma once

#include "operators/pattern/attempts.hpp"
#include "operators/pattern/dfa.hpp"
#include "operators/pattern/measures.hpp"
#include "operators/pattern/predicate_mask.hpp"

namespace weir {

/// The rows of one key, which SQL calls a partition, and how far their matching has come.
struct KeyMatchState {
  PatternRows rows;
  /// The position of the earliest attempt that has been neither published nor skipped.
  std::int64_t head = rows.first();
  /// The first position that has not been, in turn: tried as a start, skipped, or published as part of a
  /// match.
  std::int64_t unstarted = head;
  std::int64_t unskipped = head;
  std::int64_t uncovered = head;
  std::int64_t matches = 0;
  AttemptGroup* groups = nullptr;
  /// Replaces `groups` while the DFA runs the key, as `is_scanned` says.
  struct Scan {
    Dfa::State state = Dfa::kStart;
    std::uint32_t partial_matches = 0;
    /// The end of the best match so far.
    std::int64_t end = kNoMatch;
  } scan = {};
  bool is_scanned = false;
  bool has_ended = false;

  bool is_settled() const { return head == rows.end(); }
  bool is_undecided(std::int64_t position) const {
    return is_scanned ? position >= head : rows.attempt(position).group != nullptr;
  }
};

/// Decides which attempts count, as AFTER MATCH SKIP says, and publishes each match as soon as it is certain.
///
/// Where it can, the matcher scans a key's rows with the DFA. That finds only the earliest match, and then
/// rescans the rows after it. The key falls back to the NFA if those rows are many, which keeps the time
/// linear, or if a condition fails or the DFA is full. It returns to the DFA once few rows are open.
class PatternMatcher {
 public:
  PatternMatcher(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                 KernelContext& context, ir::Backend& backend, std::size_t max_partial_matches,
                 PatternMeasures::Receiver receiver);

  KeyMatchState new_partition(std::size_t row_size, std::int64_t first) const {
    return {.rows = {row_size, first}, .is_scanned = dfa_.has_value()};
  }

  // In all the functions below, `key` is the partition's record in the key table.

  /// Matches the row that was just pushed. If a condition fails on that row's own values, it changes nothing
  /// and returns the message. Otherwise it returns null.
  const std::string* take_newest(KeyMatchState& partition, const std::byte* key);
  /// Decides the attempt that starts at `position`, whose WITHIN has run out, on the rows so far.
  void time_out(KeyMatchState& partition, const std::byte* key, std::int64_t position);
  void end(KeyMatchState& partition, const std::byte* key);

  /// Rebuilds the undecided attempts from restored rows, without reporting their errors again.
  void restore(KeyMatchState& partition, const std::byte* key, const std::vector<bool>& is_undecided);

 private:
  /// A key returns to the DFA when its open rows are within the first limit, and leaves the DFA rather than
  /// rescan more rows than the second.
  static constexpr std::int64_t kMaxRowsToStartScan = 2;
  static constexpr std::int64_t kMaxRescanRows = 16;

  static VisibleRows visible_rows(const KeyMatchState& partition) {
    return {partition.rows, partition.rows.end(), partition.has_ended, partition.has_ended,
            partition.matches + 1};
  }
  VisibleRows visible_rows_from(const KeyMatchState& partition, std::int64_t start) const;

  AttemptGroup* leader_of(const KeyMatchState& partition) const;
  bool newest_row_fails(const KeyMatchState& partition);
  void report(const std::string& message, const std::byte* row);

  void resume(KeyMatchState& partition, const std::vector<bool>& is_undecided);
  void advance(KeyMatchState& partition);
  /// Publishes the matches that are certain, and moves the head past the decided attempts.
  void settle(KeyMatchState& partition, const std::byte* key);
  /// Returns false, and publishes nothing, while a NEXT in the measures waits for a row.
  bool publish_match(KeyMatchState& partition, const std::byte* key, std::int64_t start);
  std::int64_t next_start(const KeyMatchState& partition);
  void skip_to(KeyMatchState& partition, std::int64_t position);

  // These are defined in matcher_dfa.cpp.
  void start_scanning(KeyMatchState& partition, const std::byte* key);
  void stop_scanning(KeyMatchState& partition, const std::byte* key);
  void set_scan(KeyMatchState& partition, const KeyMatchState::Scan& scan);
  void scan_from(KeyMatchState& partition, const std::byte* key, std::int64_t position);
  void publish_scanned_match(KeyMatchState& partition, const std::byte* key);
  void time_out_scanned(KeyMatchState& partition, const std::byte* key);

  const plan::RowPattern& pattern_;
  /// A condition that reads the match's number cannot be tested until all earlier attempts are decided.
  bool is_one_by_one_ = pattern_.definitions.reads_any(plan::PatternRead::Of::MatchNumber);
  /// Whether a match can be published while an earlier attempt is undecided.
  bool may_overtake_;
  std::function<void(const std::string&, const std::byte*, Dropped)> fail_;
  /// The row whose error was last reported. Many partial matches may fail on one row, which is reported once.
  const std::byte* reported_row_ = nullptr;
  /// The message of the failure that `newest_row_fails` found.
  std::string row_failure_;
  bool is_resuming_ = false;
  /// The attempt that is being timed out. All earlier ones are settled, so it is published now or never.
  std::optional<std::int64_t> expiring_;
  PartialMatchLimit limit_;
  PatternConditions conditions_;
  Nfa nfa_;
  PatternAttempts attempts_;
  PatternMeasures measures_;
  std::optional<Dfa> dfa_;
  std::optional<PredicateMask> mask_;
  /// The step that took each row of the latest match.
  std::vector<std::uint32_t> steps_;
};

}  // namespace weir

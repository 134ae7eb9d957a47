// The part of PatternMatcher that scans a key's rows with the DFA.
#include "operators/pattern/matcher.hpp"

namespace weir {

void PatternMatcher::start_scanning(KeyMatchState& partition, const std::byte* key) {
  for (std::int64_t position = partition.head; position < partition.rows.end(); ++position)
    attempts_.abandon(partition.rows, position);
  attempts_.sweep(partition.groups);
  partition.is_scanned = true;
  scan_from(partition, key, partition.head);
}

// Returns the key to the NFA. A row that has not been scanned yet is left to the caller.
void PatternMatcher::stop_scanning(KeyMatchState& partition, const std::byte* key) {
  if (!std::exchange(partition.is_scanned, false)) return;
  set_scan(partition, {});
  partition.unskipped = partition.head;
  if (partition.head == partition.unstarted) return;
  resume(partition, std::vector(partition.unstarted - partition.head, true));
  settle(partition, key);
}

inline void PatternMatcher::set_scan(KeyMatchState& partition, const KeyMatchState::Scan& scan) {
  limit_.add(std::int64_t{scan.partial_matches} - partition.scan.partial_matches);
  partition.scan = scan;
}

void PatternMatcher::scan_from(KeyMatchState& partition, const std::byte* key, std::int64_t position) {
  const PatternRows& rows = partition.rows;
  while (position < rows.end()) {
    const std::optional<std::uint32_t> met = mask_->evaluate(rows, position);
    const Dfa::Transition* transition = met ? dfa_->transition(partition.scan.state, *met) : nullptr;
    if (transition == nullptr) [[unlikely]]
      return stop_scanning(partition, key);
    rows.attempt(position++).transition = transition->number;
    partition.unstarted = rows.end();
    set_scan(partition, {transition->to, transition->partial_matches,
                         transition->finds_match ? position : partition.scan.end});
    if (transition->keeps_head) continue;
    if (transition->partial_matches != 0) {
      partition.head = dfa_->head_after(rows, position - 1);
    } else if (partition.scan.end == kNoMatch) {
      partition.head = position;
    } else {
      partition.head = dfa_->trace(rows, partition.scan.end, steps_);
      publish_scanned_match(partition, key);
      position = partition.head;
      if (rows.end() - position > kMaxRescanRows) return stop_scanning(partition, key);
    }
  }
}

// Publishes the head's match, which must have been traced into `steps_`.
void PatternMatcher::publish_scanned_match(KeyMatchState& partition, const std::byte* key) {
  measures_.publish({key, visible_rows(partition), partition.head, steps_});
  ++partition.matches;
  partition.head = std::max(partition.head + 1, next_start(partition));
  set_scan(partition, {});
}

void PatternMatcher::time_out_scanned(KeyMatchState& partition, const std::byte* key) {
  if (partition.scan.end != kNoMatch &&
      dfa_->trace(partition.rows, partition.scan.end, steps_) == partition.head) {
    publish_scanned_match(partition, key);
  } else {
    ++partition.head;
    set_scan(partition, {});
  }
  scan_from(partition, key, partition.head);
}

}  // namespace weir

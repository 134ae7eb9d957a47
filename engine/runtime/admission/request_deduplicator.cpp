#include "runtime/admission/request_deduplicator.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time/clocks.hpp"

namespace weir {

namespace {

// The text of a request's mark is one of these words, and then the digest of its rows.
constexpr std::string_view kWholeBody = "whole";
constexpr std::string_view kStartOfBody = "start";

constexpr const char* kFailedRowsMark = "failed:";
constexpr const char* kLateRowsMark = "late:";

// Marks the acknowledgement as a conflict. It also resets the counts, as the rows that were counted as
// duplicates so far were not duplicates.
void refuse_as_conflict(PublishAck& ack) {
  ack = PublishAck();
  ack.is_conflict = true;
}

}  // namespace

journal::Mark& RequestDeduplicator::expiring_mark() {
  journal::Mark& changed = changed_mark();
  if (changed.expiry == 0) changed.expiry = wall_time() + kKeyLifetime;
  return changed;
}

void RequestDeduplicator::on_control_message(const ControlMessage& control_message, PublishAck& ack) {
  control_message.kind == ControlMessage::Kind::Whole ? end(control_message.body_hash, ack) : start(ack);
}

void RequestDeduplicator::start(PublishAck& ack) {
  if (journal().expiring_bytes() >= room_for_keys_) journal().forget_expired_marks(wall_time());
  if (mark().expiry != 0 && mark().expiry < wall_time())
    changed_mark() = {.expiry = wall_time() + kKeyLifetime};
  if (mark().run != 0) old_digest_.emplace(layout_, mark().run);
  failed_before_ = count_in(kFailedRowsMark);
  late_before_ = count_in(kLateRowsMark);
  if (mark().expiry == 0 && journal().expiring_bytes() >= room_for_keys_)
    ack.failure = fmt::format(
        "the project takes no new Idempotency-Key, as those of the last 24 hours fill {}, which is half of "
        "what its state leaves of max_memory",
        size_text(journal().expiring_bytes()));
}

void RequestDeduplicator::end(std::uint64_t body_hash, PublishAck& ack) {
  if (!ack.failure.empty()) return;
  const journal::Mark& known = mark();
  if (position() < known.rows || (needs_same_body_ && body_hash != known.first_hash)) {
    refuse_as_conflict(ack);
  } else if (!ack.is_conflict && !known.text.starts_with(kWholeBody)) {
    journal::Mark& changed = expiring_mark();
    changed.text.replace(0, kWholeBody.size(), kWholeBody);
    changed.first_hash = body_hash;
  }
}

// The digests can be compared only at the last row that the earlier request brought.
bool RequestDeduplicator::repeats_request(const std::byte* row) {
  const journal::Mark& known = mark();
  digest_.add(row);
  if (old_digest_) old_digest_->add(row);
  if (position() != known.rows) return true;
  if (known.run != 0) return old_digest_->matches(known.hash);
  const RowDigest::Match match = digest_.compare(std::string_view(known.text).substr(kWholeBody.size()));
  if (match == RowDigest::Match::Same || match == RowDigest::Match::Different)
    return match == RowDigest::Match::Same;
  needs_same_body_ = known.text.starts_with(kWholeBody);
  return needs_same_body_ || match == RowDigest::Match::SameInCommon;
}

bool RequestDeduplicator::drop_if_repeat(const std::byte* row, PublishAck& ack) {
  if (ack.is_conflict || !ack.failure.empty()) return true;
  if (!Deduplicator::drop_if_repeat(row, ack)) {
    if (mark().text.starts_with(kWholeBody)) refuse_as_conflict(ack);
    return ack.is_conflict;
  }
  if (!repeats_request(row)) {
    refuse_as_conflict(ack);
    return true;
  }
  ack.rejected = std::min(mark().rejected, position());
  ack.failed = std::min(failed_before_, position() - ack.rejected);
  ack.accepted = position() - ack.rejected - ack.failed;
  ack.late = std::min(late_before_, position() - ack.rejected);
  ++ack.repeated;
  return true;
}

bool RequestDeduplicator::may_drop(const PublishAck& ack) const {
  return ack.is_conflict || !ack.failure.empty() || Deduplicator::may_drop(ack) ||
         mark().text.starts_with(kWholeBody);
}

void RequestDeduplicator::count(std::span<const InputRow> rows) {
  Deduplicator::count(rows);
  for (const InputRow& row : rows) digest_.add(row.row);
  journal::Mark& changed = expiring_mark();
  changed.run = 0;
  changed.text.assign(kStartOfBody).append(digest_.bytes());
}

void RequestDeduplicator::count_faults(std::uint64_t rejected, std::uint64_t failed, std::uint64_t late) {
  expiring_mark().rejected += rejected;
  add_to_count(kFailedRowsMark, failed);
  add_to_count(kLateRowsMark, late);
}

// A count expires with its key, so a count with another expiry is from an earlier use of the key.
std::uint64_t RequestDeduplicator::count_in(const char* prefix) const {
  const journal::Mark& count = journal().mark(prefix + mark_name());
  return count.expiry == mark().expiry ? count.rows : 0;
}

void RequestDeduplicator::add_to_count(const char* prefix, std::uint64_t rows) {
  if (rows == 0) return;
  const journal::Mark count{.rows = count_in(prefix) + rows, .expiry = mark().expiry};
  journal().change_mark(prefix + mark_name()) = count;
}

}  // namespace weir

#include "runtime/admission/deduplicator.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "runtime/wall_clock.hpp"

namespace weir {
namespace {

// The text of a request's mark is one of these words, and then the digest of its rows.
constexpr std::string_view kWholeBody = "whole";
constexpr std::string_view kStartOfBody = "start";

// Marks the acknowledgement as a conflict. It also resets the counts, as the rows that were counted as
// duplicates so far were not duplicates.
void refuse_as_conflict(PublishAck& ack) {
  ack = PublishAck();
  ack.is_conflict = true;
}

}  // namespace

const journal::Mark& Deduplicator::mark(const journal::Writer& journal) const {
  return changed_ != nullptr && changed_in_commit_ == journal.commits() ? *changed_ : journal.mark(name_);
}

journal::Mark& Deduplicator::changed_mark(journal::Writer& journal) {
  if (changed_ == nullptr || changed_in_commit_ != journal.commits()) changed_ = &journal.change_mark(name_);
  changed_in_commit_ = journal.commits();
  if (kind_ == Kind::Request && changed_->expiry == 0) changed_->expiry = wall_time() + kKeyLifetime;
  return *changed_;
}

void Deduplicator::on_control_message(const ControlMessage& control_message, const RowLayout& layout,
                                      journal::Writer& journal, PublishAck& ack) {
  if (control_message.kind == ControlMessage::Kind::Whole) return end(control_message, journal, ack);
  if (control_message.kind != ControlMessage::Kind::Read) return start(control_message, layout, journal);
  if (control_message.read.size <= mark(journal).run) return;
  journal::Mark& changed = changed_mark(journal);
  changed = {control_message.read.size, changed.rows, changed.rejected, control_message.read.head_checksum,
             control_message.read.checksum};
}

void Deduplicator::start(const ControlMessage& control_message, const RowLayout& layout,
                         journal::Writer& journal) {
  name_ = prefix_ + std::string(control_message.text);
  changed_ = nullptr;
  const journal::Mark& known = mark(journal);
  switch (kind_) {
    case Kind::Numbered:
      position_ = control_message.position;
      if (control_message.kind == ControlMessage::Kind::Restart || known.run != position_.run ||
          known.rows < position_.rows)
        changed_mark(journal) = {position_.run, position_.rows};
      return;
    case Kind::Files:
      position_ = {};
      changed_mark(journal) = {control_message.read.size, control_message.position.rows, 0,
                               control_message.read.head_checksum, control_message.read.checksum};
      return;
    case Kind::Request:
      if (known.expiry != 0 && known.expiry < wall_time()) changed_mark(journal) = {};
      digest_.emplace(layout);
      if (known.run != 0) old_digest_.emplace(layout, known.run);
      const journal::Mark& failures = journal.mark(failures_name());
      failed_before_ = failures.expiry == mark(journal).expiry ? failures.rows : 0;
  }
}

void Deduplicator::end(const ControlMessage& control_message, journal::Writer& journal, PublishAck& ack) {
  const journal::Mark& known = mark(journal);
  if (kind_ != Kind::Request) {
    if (known.text != control_message.text) changed_mark(journal).text = control_message.text;
    return;
  }
  if (!ack.failure.empty()) return;
  const std::uint64_t body_hash = control_message.read.size << 32U | control_message.read.checksum;
  if (position_.rows < known.rows || (needs_same_body_ && body_hash != known.first_hash)) {
    refuse_as_conflict(ack);
  } else if (!ack.is_conflict && !known.text.starts_with(kWholeBody)) {
    journal::Mark& changed = changed_mark(journal);
    changed.text.replace(0, kWholeBody.size(), kWholeBody);
    changed.first_hash = body_hash;
  }
}

// The digests can be compared only at the last row that the earlier request brought.
bool Deduplicator::repeats_request(const std::byte* row, const journal::Mark& known) {
  digest_->add(row);
  if (old_digest_) old_digest_->add(row);
  if (position_.rows != known.rows) return true;
  if (known.run != 0) return old_digest_->matches(known.hash);
  const RowDigest::Match match = digest_->compare(std::string_view(known.text).substr(kWholeBody.size()));
  if (match == RowDigest::Match::Same || match == RowDigest::Match::Different)
    return match == RowDigest::Match::Same;
  needs_same_body_ = known.text.starts_with(kWholeBody);
  return needs_same_body_ || match == RowDigest::Match::SameInCommon;
}

bool Deduplicator::drop_if_duplicate(const std::byte* row, journal::Writer& journal, PublishAck& ack) {
  if (ack.is_conflict || !ack.failure.empty()) return true;
  const journal::Mark& known = mark(journal);
  if (position_.rows >= known.rows) {
    if (kind_ == Kind::Request && known.text.starts_with(kWholeBody)) refuse_as_conflict(ack);
    return ack.is_conflict;
  }
  ++position_.rows;
  if (kind_ != Kind::Request) return true;
  if (!repeats_request(row, known)) {
    refuse_as_conflict(ack);
    return true;
  }
  ack.rejected = std::min(known.rejected, position_.rows);
  ack.failed = std::min(failed_before_, position_.rows - ack.rejected);
  ack.accepted = position_.rows - ack.rejected - ack.failed;
  ++ack.repeated;
  return true;
}

// The count of failures expires with its key, so a count with another expiry is from an earlier use of the
// key.
void Deduplicator::count_failures(std::uint64_t rows, journal::Writer& journal) {
  if (kind_ != Kind::Request) return;
  const Nanos expiry = changed_mark(journal).expiry;
  journal::Mark& failures = journal.change_mark(failures_name());
  failures = {.rows = rows + (failures.expiry == expiry ? failures.rows : 0), .expiry = expiry};
}

void Deduplicator::count(const std::byte* row, journal::Writer& journal) {
  journal::Mark& changed = changed_mark(journal);
  WEIR_DEBUG_ASSERT(changed.rows <= position_.rows, "a row that the project has had is not journalled again");
  changed.rows = ++position_.rows;
  if (kind_ != Kind::Request) return;
  digest_->add(row);
  changed.run = 0;
  changed.text.assign(kStartOfBody).append(digest_->bytes());
}

}  // namespace weir

#include "runtime/series.hpp"

#include <algorithm>
#include <cstring>

#include "base/hash.hpp"
#include "runtime/wall_clock.hpp"

namespace weir {
namespace {

// It is stored, and so can never change.
std::uint64_t hash_after(std::uint64_t before, std::string_view bytes) {
  Fingerprint hash;
  hash.add(before).add(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    hash.add(word);
  }
  return hash.value();
}

}  // namespace

const journal::Mark& Series::mark(const journal::Writer& journal) const {
  return changed_ != nullptr && changed_in_commit_ == journal.commits() ? *changed_ : journal.mark(name_);
}

journal::Mark& Series::changed_mark(journal::Writer& journal) {
  if (changed_ == nullptr || changed_in_commit_ != journal.commits()) changed_ = &journal.change(name_);
  changed_in_commit_ = journal.commits();
  if (kind_ == Kind::Request && changed_->expiry == 0) changed_->expiry = wall_time() + kLifeOfKeys;
  return *changed_;
}

void Series::hear(const Notice& notice, const RowLayout& layout, journal::Writer& journal, Receipt& receipt) {
  if (notice.kind == Notice::Kind::Whole) return end(notice, journal, receipt);
  if (notice.kind != Notice::Kind::Read) return start(notice, layout, journal);
  if (notice.read.size <= mark(journal).run) return;
  journal::Mark& changed = changed_mark(journal);
  changed = {notice.read.size, changed.rows, changed.rejected, notice.read.head_check, notice.read.check};
}

void Series::start(const Notice& notice, const RowLayout& layout, journal::Writer& journal) {
  name_ = prefix_ + std::string(notice.text);
  changed_ = nullptr;
  const journal::Mark& known = mark(journal);
  switch (kind_) {
    case Kind::Numbered:
      position_ = notice.position;
      if (notice.kind == Notice::Kind::Restart || known.run != position_.run || known.rows < position_.rows)
        changed_mark(journal) = {position_.run, position_.rows};
      return;
    case Kind::Files:
      position_ = {};
      changed_mark(journal) = {notice.read.size, notice.position.rows, 0, notice.read.head_check,
                               notice.read.check};
      return;
    case Kind::Request:
      BinaryWriter(scratch_).schema(layout.schema());
      position_.run = hash_after(0, scratch_);
      if (known.expiry != 0 && known.expiry < wall_time()) changed_mark(journal) = {};
  }
}

void Series::end(const Notice& notice, journal::Writer& journal, Receipt& receipt) {
  if (kind_ == Kind::Request && position_.rows < mark(journal).rows) receipt.is_conflict = true;
  if (!receipt.is_conflict && mark(journal).text != notice.text) changed_mark(journal).text = notice.text;
}

bool Series::repeats_request(const RowLayout& layout, const std::byte* row, const journal::Mark& known) {
  scratch_.clear();
  BinaryWriter(scratch_).row(layout.columns(), row);
  hash_ = hash_after(hash_, scratch_);
  if (position_.rows == 1) first_hash_ = hash_;
  return known.run != position_.run ||
         (first_hash_ == known.first_hash && (position_.rows != known.rows || hash_ == known.hash));
}

bool Series::drops(const RowLayout& layout, const std::byte* row, journal::Writer& journal,
                   Receipt& receipt) {
  const journal::Mark& known = mark(journal);
  if (position_.rows >= known.rows) {
    if (kind_ == Kind::Request && !known.text.empty()) receipt.is_conflict = true;
    return receipt.is_conflict;
  }
  ++position_.rows;
  if (kind_ != Kind::Request) return true;
  if (receipt.is_conflict || !repeats_request(layout, row, known)) return receipt.is_conflict = true;
  receipt.rejected = std::min(known.rejected, position_.rows);
  receipt.accepted = position_.rows - receipt.rejected;
  ++receipt.repeated;
  return true;
}

void Series::count(std::string_view bytes, journal::Writer& journal) {
  journal::Mark& changed = changed_mark(journal);
  changed.rows = ++position_.rows;
  if (kind_ != Kind::Request) return;
  changed.run = position_.run;
  changed.hash = hash_ = hash_after(hash_, bytes);
  if (position_.rows == 1) first_hash_ = hash_;
  changed.first_hash = first_hash_;
}

}  // namespace weir

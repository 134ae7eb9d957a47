#include "runtime/series.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/text.hpp"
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

void Series::hear(const Notice& notice, const RowLayout& layout, journal::Writer& journal, Receipt& receipt,
                  Log& log) {
  notice.kind == Notice::Kind::Whole ? end(notice, journal, receipt, log) : start(notice, layout, journal);
}

void Series::start(const Notice& notice, const RowLayout& layout, journal::Writer& journal) {
  name_ = prefix_ + std::string(notice.text);
  changed_ = nullptr;
  hash_ = 0;
  position_ = notice.position;
  const journal::Mark& known = mark(journal);
  if (kind_ != Kind::Numbered) {
    scratch_.clear();
    BinaryWriter(scratch_).schema(layout.schema());
    position_.run = hash_after(0, scratch_);
  }
  const bool is_elsewhere =
      kind_ == Kind::Numbered && (known.run != position_.run || known.rows < position_.rows);
  const bool has_expired = known.expiry != 0 && known.expiry < wall_time();
  if (notice.kind == Notice::Kind::Restart || is_elsewhere || has_expired)
    changed_mark(journal) = {position_.run, position_.rows};
}

void Series::end(const Notice& notice, journal::Writer& journal, Receipt& receipt, Log& log) {
  if (position_.rows < mark(journal).rows && position_.rows != 0) note_difference(receipt, log);
  if (kind_ == Kind::Request && position_.rows < mark(journal).rows) receipt.is_conflict = true;
  if (!receipt.is_conflict && mark(journal).text != notice.text) changed_mark(journal).text = notice.text;
}

void Series::note_difference(Receipt& receipt, Log& log) const {
  receipt.is_conflict = kind_ == Kind::Request;
  if (kind_ != Kind::Files) return;
  log.warning(fmt::format(
      "{} has changed in the part that was read before, and its first {} not read again\n  "
      "hint: to have all of it read, give it another name",
      name_.substr(prefix_.size()), counted(position_.rows, "row") + (position_.rows == 1 ? " is" : " are")));
}

bool Series::drops(const RowLayout& layout, const std::byte* row, journal::Writer& journal, Receipt& receipt,
                   Log& log) {
  const journal::Mark& known = mark(journal);
  if (position_.rows >= known.rows) {
    if (kind_ == Kind::Request && !known.text.empty()) receipt.is_conflict = true;
    return receipt.is_conflict;
  }
  if (kind_ == Kind::Numbered || receipt.is_conflict) {
    ++position_.rows;
    return true;
  }
  scratch_.clear();
  BinaryWriter(scratch_).row(layout.columns(), row);
  const std::uint64_t hash = hash_after(hash_, scratch_);
  const bool is_comparable = known.run == position_.run;
  if (position_.rows == 0 && is_comparable && hash != known.first_hash) {
    if (kind_ == Kind::Request) return receipt.is_conflict = true;
    log.info(fmt::format("{} is another file than before, and is read from its start",
                         name_.substr(prefix_.size())));
    changed_mark(journal) = {};
    return false;
  }
  hash_ = hash;
  if (++position_.rows == 1) first_hash_ = hash;
  if (position_.rows == known.rows && is_comparable && hash != known.hash) note_difference(receipt, log);
  receipt.rejected = std::min(known.rejected, position_.rows);
  receipt.accepted = position_.rows - receipt.rejected;
  ++receipt.repeated;
  return true;
}

void Series::count(std::string_view bytes, journal::Writer& journal) {
  journal::Mark& changed = changed_mark(journal);
  changed.run = position_.run;
  changed.rows = ++position_.rows;
  if (kind_ == Kind::Numbered) return;
  changed.hash = hash_ = hash_after(hash_, bytes);
  if (position_.rows == 1) first_hash_ = hash_;
  changed.first_hash = first_hash_;
  changed.text.clear();
}

}  // namespace weir

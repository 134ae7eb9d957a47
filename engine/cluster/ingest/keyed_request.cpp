#include "cluster/ingest/keyed_request.hpp"

#include <utility>

#include "runtime/channel/entry_copy.hpp"

namespace weir::cluster {

void KeyedRequest::add(const Batch::Entry& entry) {
  if (entry.is_control_message) {
    is_whole_ = control_message_in(entry).kind == ControlMessage::Kind::Whole;
  } else if (!is_conflict_) {
    add_copy(entry, layout_, rows_);
  }
}

RowDigest KeyedRequest::digest_after(std::size_t rows) const {
  RowDigest digest = digest_;
  for (const Batch::Entry& entry : waiting().first(rows)) digest.add(entry.row);
  return digest;
}

bool KeyedRequest::release_block(KeyClaims& claims, const std::function<void(const Batch::Entry&)>& send) {
  const std::size_t rows = waiting().size();
  if (is_done_ || is_conflict_ || (rows == 0 && !is_whole_)) return false;
  const auto propose = [&] { return KeyClaim{rows, is_whole_, std::string(digest_after(rows).bytes())}; };
  if (!claim_) claim_ = claims.claim(input_, key_, block_, propose);
  is_conflict_ = (rows < claim_->rows && is_whole_) || (rows > claim_->rows && claim_->is_last);
  if (is_conflict_ || rows < claim_->rows || (claim_->is_last && !is_whole_)) return false;
  digest_ = digest_after(claim_->rows);
  is_conflict_ = digest_.bytes() != claim_->digest;
  if (is_conflict_) return false;

  for (const Batch::Entry& entry : waiting().first(claim_->rows)) send(entry);
  released_rows_ += claim_->rows;
  is_done_ = claim_->is_last;
  claim_.reset();
  ++block_;
  return true;
}

void KeyedRequest::drop_released_rows() {
  if (released_rows_ == 0) return;
  Batch rest(0);
  for (const Batch::Entry& entry : waiting()) add_copy(entry, layout_, rest);
  rows_ = std::move(rest);
  released_rows_ = 0;
}

bool KeyedRequest::release(KeyClaims& claims, const std::function<void(const Batch::Entry&)>& send) {
  constexpr int kMaxBlocksPerTurn = 16;
  for (int blocks = 0; blocks < kMaxBlocksPerTurn; ++blocks) {
    if (release_block(claims, send)) continue;
    drop_released_rows();
    return false;
  }
  return true;
}

}  // namespace weir::cluster

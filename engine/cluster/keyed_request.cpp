#include "cluster/keyed_request.hpp"

#include <span>
#include <utility>

#include "runtime/entry_copy.hpp"

namespace weir::cluster {

void KeyedRequest::add(const Batch::Entry& entry) {
  if (entry.is_notice) {
    is_whole_ = entry.notice().kind == Notice::Kind::Whole;
  } else if (!is_conflict_) {
    add_copy(entry, layout_, waiting_);
  }
}

RowDigest KeyedRequest::digest_after(std::size_t rows) const {
  RowDigest digest = digest_;
  for (const Batch::Entry& entry : std::span(waiting_.entries()).first(rows)) digest.add(entry.row);
  return digest;
}

void KeyedRequest::release(KeyClaims& claims, const std::function<void(const Batch::Entry&)>& send) {
  while (!is_released_ && !is_conflict_ && (is_whole_ || !waiting_.entries().empty())) {
    const std::size_t rows = waiting_.entries().size();
    if (!claim_)
      claim_ = claims.claim(input_, key_, block_, {rows, is_whole_, std::string(digest_after(rows).bytes())});
    is_conflict_ = (rows < claim_->rows && is_whole_) || (rows > claim_->rows && claim_->is_last);
    if (is_conflict_ || rows < claim_->rows || (claim_->is_last && !is_whole_)) return;
    digest_ = digest_after(claim_->rows);
    is_conflict_ = digest_.bytes() != claim_->digest;
    if (is_conflict_) return;

    const Batch taken = std::exchange(waiting_, Batch(0));
    for (std::size_t i = 0; i < rows; ++i)
      i < claim_->rows ? send(taken.entries()[i]) : add_copy(taken.entries()[i], layout_, waiting_);
    is_released_ = claim_->is_last;
    claim_.reset();
    ++block_;
  }
}

}  // namespace weir::cluster

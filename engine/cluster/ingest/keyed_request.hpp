// Holds back the rows of a request with an Idempotency-Key until the cluster has agreed on them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "cluster/ingest/key_claims.hpp"
#include "runtime/admission/row_digest.hpp"
#include "runtime/channel/batch.hpp"

namespace weir::cluster {

class KeyedRequest {
 public:
  KeyedRequest(plan::InputId input, std::string key, const RowLayout& layout)
      : input_(input), key_(std::move(key)), layout_(layout), digest_(layout) {}

  const std::string& key() const { return key_; }
  /// Whether an earlier request with the key had other rows. No later row is then released.
  bool is_conflict() const { return is_conflict_; }

  /// Takes a row, or the control message that says the body is complete.
  void add(const Batch::Entry& entry);
  /// Claims the waiting rows, and passes `send` the rows of each block that matches its winning claim.
  /// Returns true if it has stopped early, to let other requests have a turn. Throws a NatsError.
  bool release(KeyClaims& claims, const std::function<void(const Batch::Entry&)>& send);

 private:
  std::span<const Batch::Entry> waiting() const { return std::span(rows_.entries()).subspan(released_rows_); }
  RowDigest digest_after(std::size_t rows) const;
  /// Claims the next block of rows, and passes its rows to `send`. Returns false if the block needs more
  /// rows, or conflicts with its claim.
  bool release_block(KeyClaims& claims, const std::function<void(const Batch::Entry&)>& send);
  void drop_released_rows();

  plan::InputId input_;
  std::string key_;
  RowLayout layout_;
  /// The digest of the rows that have been released.
  RowDigest digest_;
  Batch rows_{0};
  std::size_t released_rows_ = 0;
  std::uint64_t block_ = 0;
  /// The claim that has won the current block, once that is known.
  std::optional<KeyClaim> claim_;
  bool is_whole_ = false;
  bool is_done_ = false;
  bool is_conflict_ = false;
};

}  // namespace weir::cluster

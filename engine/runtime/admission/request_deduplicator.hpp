// Drops the rows of a request that an earlier one with its Idempotency-Key has brought.
#pragma once

#include "runtime/admission/deduplicator.hpp"
#include "runtime/admission/row_digest.hpp"

namespace weir {

/// The rows must be the same each time. The mark's `first_hash` identifies the body, and its `text` has a
/// RowDigest.
class RequestDeduplicator final : public Deduplicator {
 public:
  static constexpr Nanos kKeyLifetime = kDay;

  /// A new key is refused once the keys take `room_for_keys` bytes.
  RequestDeduplicator(std::string mark_name, journal::Writer& journal, const RowLayout& layout,
                      std::size_t room_for_keys)
      : Deduplicator(std::move(mark_name), &journal),
        layout_(layout),
        digest_(layout),
        room_for_keys_(room_for_keys) {}

  void on_control_message(const ControlMessage& control_message, PublishAck& ack) override;
  bool drop_if_repeat(const std::byte* row, PublishAck& ack) override;
  bool may_drop(const PublishAck& ack) const override;
  void count(std::span<const InputRow> rows) override;
  void count_faults(std::uint64_t rejected, std::uint64_t failed, std::uint64_t late) override;

 private:
  journal::Mark& expiring_mark();
  void start(PublishAck& ack);
  void end(std::uint64_t body_hash, PublishAck& ack);
  bool repeats_request(const std::byte* row);
  // A request's failed rows and its late rows are each counted in a further mark, whose name starts with
  // `prefix`. That mark exists only once there is such a row.
  std::uint64_t count_in(const char* prefix) const;
  void add_to_count(const char* prefix, std::uint64_t rows);

  const RowLayout& layout_;
  /// Digests of the request's rows so far. `old_digest_` is set only if release 0.3.0 stored the key.
  RowDigest digest_;
  std::optional<WholeRowDigest> old_digest_;
  std::size_t room_for_keys_;
  /// Set if a deploy has changed the columns, so that only the bytes of the bodies can show that their rows
  /// are the same.
  bool needs_same_body_ = false;
  /// How many rows had failed, or been late, under this key when the request began.
  std::uint64_t failed_before_ = 0;
  std::uint64_t late_before_ = 0;
};

}  // namespace weir

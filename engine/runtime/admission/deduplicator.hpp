// Drops rows that arrive a second time after a crash or a retry.
#pragma once

#include <optional>
#include <string>

#include "journal/writer.hpp"
#include "runtime/admission/row_digest.hpp"
#include "runtime/channel/control_message.hpp"
#include "runtime/channel/publish_ack.hpp"

namespace weir {

/// A mark in the journal counts the rows that the project has received from one sender, and is committed in
/// the same journal frame as those rows. So a sender may simply start again, and need remember nothing about
/// its readers. Each sequence of rows begins with a Start or Restart message.
class Deduplicator {
 public:
  enum class Kind {
    /// Rows that the sender numbers, as a binding does. The Start message has the offset of the first.
    Numbered,
    /// Rows of files, each of which is sent from its first row. A file's mark holds its FileFingerprint in
    /// `run`, `first_hash` and `hash`.
    Files,
    /// Rows of a request with an Idempotency-Key, which must be the same each time. The mark's `first_hash`
    /// identifies the body, and its `text` has a RowDigest.
    Request,
  };
  static constexpr Nanos kKeyLifetime = kDay;

  /// `name` is the name of the mark. For files, each file's name is appended to it.
  Deduplicator(Kind kind, std::string name) : kind_(kind), prefix_(std::move(name)) {}

  void on_control_message(const ControlMessage& control_message, const RowLayout& layout,
                          journal::Writer& journal, PublishAck& ack);
  /// Whether this is a request whose key has not been seen before. Valid after the Start message.
  bool is_new_key(const journal::Writer& journal) const {
    return kind_ == Kind::Request && mark(journal).expiry == 0;
  }
  /// Returns true if the next row must be dropped: it is a duplicate, or its request has been refused.
  bool drop_if_duplicate(const std::byte* row, journal::Writer& journal, PublishAck& ack);
  /// Counts a row that was not dropped, and so has been journalled.
  void count(const std::byte* row, journal::Writer& journal);
  /// Records that the row counted last was rejected.
  void count_reject(journal::Writer& journal) { ++changed_mark(journal).rejected; }
  /// Records that `rows` more rows of a request have caused row errors.
  void count_failures(std::uint64_t rows, journal::Writer& journal);

 private:
  bool repeats_request(const std::byte* row, const journal::Mark& known);
  void start(const ControlMessage& control_message, const RowLayout& layout, journal::Writer& journal);
  void end(const ControlMessage& control_message, journal::Writer& journal, PublishAck& ack);
  /// The name of the mark that counts a request's failed rows. It exists only once one has failed.
  std::string failures_name() const { return "failed:" + name_; }
  const journal::Mark& mark(const journal::Writer& journal) const;
  journal::Mark& changed_mark(journal::Writer& journal);

  Kind kind_;
  std::string prefix_;
  std::string name_;
  StreamOffset position_;
  /// Digests of the request's rows so far. `old_digest_` is set only if release 0.3.0 stored the key.
  std::optional<RowDigest> digest_;
  std::optional<WholeRowDigest> old_digest_;
  /// Set if a deploy has changed the columns, so that only the bytes of the bodies can show that their rows
  /// are the same.
  bool needs_same_body_ = false;
  /// How many rows had failed under this key when the request began.
  std::uint64_t failed_before_ = 0;
  /// Caches the result of `change_mark`, which is valid until the journal's next commit.
  journal::Mark* changed_ = nullptr;
  std::uint64_t changed_in_commit_ = 0;
};

}  // namespace weir

#pragma once

#include <optional>
#include <string>

#include "journal/writer.hpp"
#include "runtime/admission/row_digest.hpp"
#include "runtime/channel/control_message.hpp"
#include "runtime/channel/publish_ack.hpp"

namespace weir {

/// Rows that may come again after a crash or a retry. A mark in the journal says how many of them the project
/// has had, and those are dropped. Each series begins with a Start notice.
class Deduplicator {
 public:
  enum class Kind {
    /// Of a binding: the notice gives their numbers.
    Numbered,
    /// Each file comes from its first row. Its mark has a FileFingerprint for its run and its hashes.
    Files,
    /// Of a request with an Idempotency-Key, which must have the same rows each time.
    Request,
  };
  static constexpr Nanos kLifeOfKeys = kDay;

  /// A file's name is added to `name`.
  Deduplicator(Kind kind, std::string name) : kind_(kind), prefix_(std::move(name)) {}

  void hear(const ControlMessage& control_message, const RowLayout& layout, journal::Writer& journal,
            PublishAck& ack);
  /// After the Start notice.
  bool is_new_key(const journal::Writer& journal) const {
    return kind_ == Kind::Request && mark(journal).expiry == 0;
  }
  /// Whether the next row is to be dropped.
  bool drops(const std::byte* row, journal::Writer& journal, PublishAck& ack);
  /// Otherwise it is journalled.
  void count(const std::byte* row, journal::Writer& journal);
  /// That row has been rejected.
  void count_reject(journal::Writer& journal) { ++changed_mark(journal).rejected; }
  /// That many of its rows have led to row errors.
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
  /// Of a request's rows so far. The second is set if release 0.3.0 stored its key.
  std::optional<RowDigest> digest_;
  std::optional<WholeRowDigest> old_digest_;
  /// Set if a deploy has changed the columns, so that only the bytes of the bodies can show that their rows
  /// are the same.
  bool needs_same_body_ = false;
  /// How many rows had failed under this key when the request began.
  std::uint64_t failed_before_ = 0;
  journal::Mark* changed_ = nullptr;
  std::uint64_t changed_in_commit_ = 0;
};

}  // namespace weir

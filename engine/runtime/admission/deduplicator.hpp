// Drops rows that arrive a second time after a crash or a retry.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "journal/writer.hpp"
#include "project/publish_ack.hpp"
#include "runtime/channel/control_message.hpp"

namespace weir {

/// A mark counts the rows that the project has received from one sender since an offset, and is committed in
/// the same journal frame as those rows. So a sender may simply start again, and need remember nothing about
/// its readers. Each sequence of rows begins with a Start or Restart message.
class Deduplicator {
 public:
  /// Without a journal, the mark is kept in memory, and so only spans a sender's reconnections.
  Deduplicator(std::string mark_name, journal::Writer* journal)
      : journal_(journal), prefix_(std::move(mark_name)), name_(prefix_) {}
  virtual ~Deduplicator() = default;

  virtual void on_control_message(const ControlMessage& control_message, PublishAck& ack);
  /// Returns true if the next row must be dropped.
  virtual bool drop_if_repeat(const std::byte* row, PublishAck& ack);
  /// Returns false if no row before the next control message can be dropped.
  virtual bool may_drop(const PublishAck& /*ack*/) const { return position_ < mark().rows; }
  /// Counts rows that were not dropped, and so have been journalled.
  virtual void count(std::span<const InputRow> rows);
  /// Records that the row counted last was rejected or late, or that rows have caused row errors.
  virtual void count_faults(std::uint64_t /*rejected*/, std::uint64_t /*failed*/, std::uint64_t /*late*/) {}

 protected:
  const journal::Mark& mark() const;
  journal::Mark& changed_mark();
  const std::string& mark_name() const { return name_; }
  journal::Writer& journal() const { return *journal_; }
  /// How many rows the sender has sent since the mark's offset.
  std::uint64_t position() const { return position_; }

 private:
  journal::Writer* journal_;
  std::string prefix_;
  std::string name_;
  std::uint64_t position_ = 0;
  journal::Mark own_mark_;
  /// Caches the result of `change_mark`, which is valid until the journal's next commit.
  journal::Mark* changed_ = nullptr;
  std::uint64_t changed_in_commit_ = 0;
};

/// The name of the mark of one part of a sender.
inline std::string mark_of_part(const std::string& sender, std::string_view part) {
  return part.empty() ? sender : sender + ":" + std::string(part);
}

}  // namespace weir

// A batch of rows, the unit that a channel carries between threads.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory/arena.hpp"
#include "base/time/nanos.hpp"
#include "project/input_row.hpp"
#include "runtime/channel/control_message.hpp"

namespace weir {

inline const ControlMessage& control_message_in(const InputRow& entry) {
  return *reinterpret_cast<const ControlMessage*>(entry.row);
}

/// The rows have the layout of the stream that receives them. A batch owns all the bytes that its entries
/// point to, and is reused.
class Batch {
 public:
  using Entry = InputRow;

  explicit Batch(std::size_t max_rows) : max_rows_(max_rows) {}

  void add(const Entry& entry) { entries_.push_back(entry); }
  /// Faster than `add`, as it writes the entry in place.
  void add_row(const std::byte* row, Nanos time) {
    Entry& entry = entries_.emplace_back();
    entry.row = row;
    entry.time = time;
  }
  void set_time(std::size_t index, Nanos time) { entries_[index].time = time; }
  /// Marks a row as rejected, so that a merge takes it at once.
  void reject(std::size_t index, const Rejection& why) {
    entries_[index].time = kNoTime;
    entries_[index].rejection = keep(why);
  }
  void add_control_message(const ControlMessage& control_message, std::uint32_t binding = 0,
                           Nanos time = kNoTime);
  /// Gives the entries from that index on to one of the channel's routes.
  void set_binding_from(std::size_t first, std::uint32_t binding) {
    for (std::size_t i = first; i < entries_.size(); ++i) entries_[i].binding = binding;
  }

  /// Moves the entry that was added last to that index.
  void move_last_to(std::size_t index);
  const std::vector<Entry>& entries() const { return entries_; }
  /// The number of entries that are no control messages.
  std::size_t rows() const { return entries_.size() - control_messages_; }
  /// Returns the batch's control message, or null if it has rows. Only for a batch from a project to a sink
  /// or a client, which never mixes the two.
  const ControlMessage* control_message() const {
    return entries_.front().is_control_message ? &control_message_in(entries_.front()) : nullptr;
  }
  /// How many more entries fit. The batch must not be full.
  std::size_t room() const { return max_rows_ - entries_.size(); }
  bool is_full() const { return entries_.size() >= max_rows_ || arena_.used() >= kMaxBytes; }

  /// The approximate memory in use, including a fixed overhead for each batch.
  std::size_t bytes() const { return arena_.used() + entries_.size() * sizeof(Entry) + kOverheadBytes; }

  Arena& arena() { return arena_; }
  // These copy their argument into the batch.
  const RowOrigin* keep(const RowOrigin& origin);
  const Rejection* keep(const Rejection& rejection);

  void clear() {
    entries_.clear();
    control_messages_ = 0;
    arena_.reset();
  }
  /// Like `clear`, but returns the memory to the system.
  void release();

  /// The wall time at which the batch was queued.
  Nanos sent_at = 0;

 private:
  static constexpr std::size_t kOverheadBytes = 1024;
  static constexpr std::size_t kMaxBytes = std::size_t{256} * 1024;

  std::size_t max_rows_;
  std::vector<Entry> entries_;
  std::size_t control_messages_ = 0;
  Arena arena_;
};

}  // namespace weir

// A batch of rows, the unit that a channel carries between threads.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory/arena.hpp"
#include "base/time/nanos.hpp"
#include "runtime/channel/control_message.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// The rows have the layout of the stream that receives them. A batch owns all the bytes that its entries
/// point to, and is reused.
class Batch {
 public:
  struct Entry {
    const std::byte* row = nullptr;
    /// The time by which the row is merged. A row with no time, such as a rejected one, is taken at once.
    Nanos time = kNoTime;
    /// From a project: the time that the row claimed, which is earlier if it was accepted late.
    Nanos claimed_time = kNoTime;
    /// From a project: which of the channel's bindings carries the row.
    std::uint32_t binding = 0;
    bool is_control_message = false;
    /// From a source: set if the row is rejected or goes back in time, the only rows that can be late.
    const RowOrigin* origin = nullptr;
    const Rejection* rejection = nullptr;

    const ControlMessage& control_message() const { return *reinterpret_cast<const ControlMessage*>(row); }
  };

  explicit Batch(std::size_t max_rows) : max_rows_(max_rows) {}

  void add(const Entry& entry) { entries_.push_back(entry); }
  /// Faster than `add`, as it writes the entry in place.
  void add_row(const std::byte* row, Nanos time) {
    Entry& entry = entries_.emplace_back();
    entry.row = row;
    entry.time = time;
  }
  /// Marks a row as rejected, so that a merge takes it at once.
  void reject(std::size_t index, const Rejection& why) {
    entries_[index].time = kNoTime;
    entries_[index].rejection = keep(why);
  }
  void add_control_message(const ControlMessage& control_message, std::uint32_t binding = 0);
  void add_control_message_first(const ControlMessage& control_message);
  const std::vector<Entry>& entries() const { return entries_; }
  /// Returns the batch's control message, or null if it has rows. Only for a batch from a project, which
  /// never mixes the two.
  const ControlMessage* control_message() const {
    return entries_.front().is_control_message ? &entries_.front().control_message() : nullptr;
  }
  bool is_full() const { return entries_.size() >= max_rows_ || arena_.used() >= kMaxBytes; }

  /// The approximate memory in use, including a fixed overhead for each batch.
  std::size_t bytes() const { return arena_.used() + entries_.size() * sizeof(Entry) + kOverheadBytes; }

  Arena& arena() { return arena_; }
  // These copy their argument into the batch.
  const RowOrigin* keep(const RowOrigin& origin);
  const Rejection* keep(const Rejection& rejection);

  void clear() {
    entries_.clear();
    arena_.reset();
  }

  /// The wall time at which the batch was queued.
  Nanos sent_at = 0;

 private:
  static constexpr std::size_t kOverheadBytes = 1024;
  static constexpr std::size_t kMaxBytes = std::size_t{256} * 1024;

  std::size_t max_rows_;
  std::vector<Entry> entries_;
  Arena arena_;
};

}  // namespace weir

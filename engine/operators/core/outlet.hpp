// The two ends of an edge between operators: an Outlet publishes rows, and an Inlet queues them.
#pragma once

#include <vector>

#include "base/memory/arena.hpp"
#include "base/memory/budget.hpp"
#include "operators/core/scheduler.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// One input of an operator, with the rows that are queued for its turn.
struct Inlet {
  Rank rank;
  RowReceiver* receiver;
  std::vector<const std::byte*> waiting = {};

  void deliver(Arena& scratch) {
    for (const std::byte* row : waiting) {
      Budget::check();
      const Arena::Scope one_row(scratch);
      receiver->receive(row);
    }
    waiting.clear();
  }
};

/// Hands an operator's rows to its readers.
///
/// Rows are queued until their readers' turns. But if there is one reader and no other operator has work,
/// that reader would run next anyway, so it is called directly.
class Outlet {
 public:
  /// How long a published row stays valid.
  enum class Validity { DuringCall, UntilInputIsDone };

  Outlet(const plan::Node& node, Validity validity, Scheduler& scheduler);

  const RowLayout& layout() const { return layout_; }

  // Readers change only between input steps. `may_call` allows direct calls to the reader.
  void attach(Inlet& reader, bool may_call);
  void detach(const Inlet& reader);

  void publish(const std::byte* row) {
    ++rows_;
    if (direct_ != nullptr && scheduler_.is_idle()) [[likely]]
      return direct_->receive(row);
    enqueue_within_limit(row);
  }

  /// Always queues the row, which may arise before its publisher's turn. The limit on queued rows is not
  /// checked, as the rows may be the changes of a shared table that is being loaded, however large.
  void publish_later(const std::byte* row) {
    ++rows_;
    enqueue(row);
  }
  bool has_readers() const { return !readers_.empty(); }
  /// Counts a row that was not made because nothing would read it.
  void count_unread_row() { ++rows_; }

  /// The only reader, if it may be called directly. Otherwise null.
  RowReceiver* const& direct_reader() const { return direct_; }

  /// How many rows the outlet has published since it was made.
  const std::uint64_t& rows() const { return rows_; }

 private:
  struct Reader {
    Inlet* inlet;
    bool may_call;
  };

  void choose_direct();
  void enqueue_within_limit(const std::byte* row);
  void enqueue(const std::byte* row);

  std::uint64_t rows_ = 0;
  RowReceiver* direct_ = nullptr;
  Scheduler& scheduler_;
  const plan::Node& node_;
  std::vector<Reader> readers_;
  RowLayout layout_;
  Validity validity_;
};

}  // namespace weir

// The two ends of an edge between operators: an Outlet publishes rows, and an Inlet queues them.
#pragma once

#include <algorithm>
#include <vector>

#include "base/memory/arena.hpp"
#include "base/memory/budget.hpp"
#include "operators/core/scheduler.hpp"
#include "schema/row_layout.hpp"

namespace weir {

class Operator;

/// One input of an operator, with the rows that are queued for its turn.
struct Inlet {
  Operator* owner;
  std::size_t port;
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
/// that reader would run next anyway, so it is called directly, or through the pipeline that starts with it.
class Outlet {
 public:
  /// How long a published row stays valid.
  enum class Validity { DuringCall, UntilInputIsDone };

  Outlet(const plan::Node& node, Validity validity, Scheduler& scheduler);

  const RowLayout& layout() const { return layout_; }

  // Readers change only between input steps. `may_call` allows direct calls to the reader.
  void attach(Inlet& reader, bool may_call);
  void detach(const Inlet& reader);

  /// Sets the pipelines that start here: one for any row, and one for the last row of a turn.
  void set_pipelines(RowReceiver& chain, RowReceiver& whole);

  void publish(const std::byte* row) {
    ++rows_;
    if (direct_ != nullptr && scheduler_.is_idle()) [[likely]]
      return direct_->receive(row);
    enqueue_within_limit(row);
  }

  /// Like `publish`, for the last row of an input step or a timer. No later row has to be waited for, so all
  /// that follows from this one can run at once, through branches too.
  void publish_last(const std::byte* row) {
    if (last_direct_ == nullptr || !scheduler_.is_idle()) return publish(row);
    ++rows_;
    last_direct_->receive(row);
  }

  /// For a pipeline that hands its work to the scheduler: queues a row that is counted already, for some of
  /// the readers, ahead of the rows that they have.
  void enqueue_first(const std::byte* row, std::span<Inlet* const> readers);

  /// Always queues the row, which may arise before its publisher's turn. The limit on queued rows is not
  /// checked, as the rows may be the changes of a shared table that is being loaded, however large.
  void publish_later(const std::byte* row) {
    ++rows_;
    enqueue(row);
  }
  bool has_readers() const { return !readers_.empty(); }
  /// Counts a row that was not made because nothing would read it.
  void count_unread_row() { ++rows_; }

  const std::vector<Inlet*>& readers() const { return readers_; }
  /// Whether the outlet has one reader, which may be called directly.
  bool has_direct_reader() const { return direct_ != nullptr; }
  bool may_call(const Inlet& reader) const { return std::ranges::count(distant_readers_, &reader) == 0; }
  /// Forbids or allows direct calls, whatever the readers.
  void set_always_queues(bool always_queues);

  /// How many rows the outlet has published since it was made. Pipelines keep the count only after
  /// `count_rows`.
  const std::uint64_t& rows() const { return rows_; }
  void count_rows() { is_counted_ = true; }
  bool is_counted() const { return is_counted_; }

 private:
  void choose_direct();
  void enqueue_within_limit(const std::byte* row);
  void enqueue(const std::byte* row);

  std::uint64_t rows_ = 0;
  RowReceiver* direct_ = nullptr;
  RowReceiver* last_direct_ = nullptr;
  Scheduler& scheduler_;
  const plan::Node& node_;
  std::vector<Inlet*> readers_;
  /// The readers that may not be called directly.
  std::vector<const Inlet*> distant_readers_;
  RowReceiver* chain_ = nullptr;
  RowReceiver* whole_ = nullptr;
  bool is_counted_ = false;
  bool always_queues_ = false;
  RowLayout layout_;
  Validity validity_;
};

}  // namespace weir

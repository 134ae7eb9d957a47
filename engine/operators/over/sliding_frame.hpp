// Frames from which rows leave, oldest first: those of ROWS, RANGE and HOP.
#pragma once

#include "operators/core/entry_queue.hpp"
#include "operators/over/frames.hpp"
#include "schema/row_copy.hpp"

namespace weir {

inline std::byte* bytes_of(lower::FrameEntry* entry) { return reinterpret_cast<std::byte*>(entry); }
inline lower::FrameEntry* entry_at(std::byte* bytes) { return reinterpret_cast<lower::FrameEntry*>(bytes); }
inline lower::FrameChain& chain_in(std::byte* state) { return *reinterpret_cast<lower::FrameChain*>(state); }

/// Adds up a key's stale sums again from its entries. A sum is stale when the rounding error that departed
/// rows may have left is large beside its value.
void rebuild_stale_sums(const lower::Aggregation* aggregation, std::byte* state) noexcept;

/// A frame that stores its rows, in one linked list for each key, so that a row can be subtracted when it
/// leaves, with no rescan.
class SlidingFrame : public FrameState {
 public:
  void save(const StateWriter& state, const std::string& role) const override;
  void restore(const StateReader& state, const std::string& role) override;

 protected:
  SlidingFrame(const std::vector<plan::Expr>& keys, const std::vector<plan::Aggregate>& aggregates,
               KernelContext& context, const KernelCompiler& compile);

  /// Provides a free entry for the next row, after `link` has put the previous one into the frame.
  virtual void renew_spare() = 0;
  virtual void for_each_entry(const std::function<void(lower::FrameEntry*)>& visit) const = 0;
  KernelContext& context() const { return partitions().context(); }

  /// Appends the incoming row's entry, `spare()`, to the list of the key in `slot`.
  void link(Slot slot, Nanos time) {
    lower::FrameEntry* entry = entry_at(spare());
    entry->next = nullptr;
    entry->time = time;
    entry->slot = slot;
    keep_strings(aggregation().arguments(), spare(), context().pool);
    std::byte* state = keyed().state(slot);
    lower::FrameChain& chain = chain_in(state);
    (chain.oldest == nullptr ? chain.oldest : chain.newest->next) = entry;
    chain.newest = entry;
    admit_to(state);
  }

  /// Unlinks `entry`, which must be the oldest of its key, and subtracts it from the aggregates.
  void remove_oldest(std::byte* state, lower::FrameEntry* entry) {
    chain_in(state).oldest = entry->next;
    const std::array<const std::byte*, 2> rows{state, bytes_of(entry)};
    if (remove_.run(context(), rows.data()) != lower::Status::Done) [[unlikely]]
      rebuild_stale_sums(&aggregation(), state);
  }

  void release(lower::FrameEntry* entry) {
    release_strings(aggregation().arguments(), bytes_of(entry), context().pool);
  }

  void emit_remove_oldest(lower::Emitter& code, ir::Address state, ir::Address entry) const;

 private:
  lower::Kernel remove_;
};

/// A frame whose rows leave by time. All keys share one queue, as rows leave in the order in which they
/// arrived.
class QueuedFrame : public SlidingFrame {
 public:
  /// Returns whether any rows are left.
  [[gnu::always_inline]] bool drop_before(Nanos oldest_kept) {
    for (; !entries_.empty(); entries_.pop()) {
      lower::FrameEntry* entry = entry_at(entries_.front());
      if (entry->time >= oldest_kept) return true;
      if (entry->next == nullptr) {
        keyed().erase(entry->slot);
      } else {
        remove_oldest(keyed().state(entry->slot), entry);
      }
      release(entry);
    }
    return false;
  }

 protected:
  /// Each entry is followed by `extra` bytes, for the derived class.
  QueuedFrame(const std::vector<plan::Expr>& keys, const std::vector<plan::Aggregate>& aggregates,
              KernelContext& context, const KernelCompiler& compile, std::size_t extra = 0)
      : SlidingFrame(keys, aggregates, context, compile),
        entries_(aggregation().entry_size() + extra, context.pool) {
    set_spare(entries_.spare());
  }

  void enqueue() {
    link(keyed().slot_of_row(), context().now);
    renew_spare();
  }

  // The fast paths of `drop_before` and `enqueue`, for entries without strings. They jump to `slow_path` at a
  // key's last row or at the end of a page.
  void emit_drop_before(lower::Emitter& code, ir::Int oldest_kept, ir::Label slow_path) const;
  void emit_page_end_check(lower::Emitter& code, ir::Label slow_path) const;
  /// The key must have rows already. Returns the address of the entry.
  ir::Address emit_enqueue(lower::Emitter& code, ir::Address state) const;

  void renew_spare() override {
    entries_.push();
    set_spare(entries_.spare());
  }

 private:
  void for_each_entry(const std::function<void(lower::FrameEntry*)>& visit) const override {
    entries_.for_each([&](std::byte* entry) { visit(entry_at(entry)); });
  }

  EntryQueue entries_;
};

}  // namespace weir

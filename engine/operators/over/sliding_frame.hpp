// The base of the frames from which rows leave, oldest first: those of ROWS, RANGE and HOP.
#pragma once

#include "operators/over/frames.hpp"

namespace weir {

inline std::byte* bytes_of(lower::FrameEntry* entry) { return reinterpret_cast<std::byte*>(entry); }
inline lower::FrameEntry* entry_at(std::byte* bytes) { return reinterpret_cast<lower::FrameEntry*>(bytes); }
inline lower::FrameChain& chain_in(std::byte* state) { return *reinterpret_cast<lower::FrameChain*>(state); }

/// Calls `visit` with each of a key's entries, oldest first. It may free them.
template <class Visit>
void for_each_entry_of(const lower::Aggregation& aggregation, std::byte* state, const Visit& visit) {
  lower::FrameEntry* next = chain_in(state).oldest;
  for (auto left = aggregation.rows().load<std::int64_t>(state); left > 0; --left)
    visit(bytes_of(std::exchange(next, next->next)));
}

/// A frame that stores its rows, linked for each key, so that a row can be subtracted when it leaves, with no
/// rescan.
class SlidingFrame : public FrameState {
 public:
  void save(const StateWriter& state, const std::string& role) const override;
  void restore(const StateReader& state, const std::string& role) override;

 protected:
  using FrameState::FrameState;
  using VisitEntry = std::function<void(std::byte* state, std::byte* entry, Nanos time)>;

  virtual void for_each_entry(const VisitEntry& visit) const = 0;
  /// Returns a new entry, which is linked as the key's newest.
  virtual std::byte* append(std::byte* state, Nanos time) = 0;

  /// Emits code that unlinks `entry`, the key's oldest, subtracts it and frees its strings.
  void emit_remove_oldest(lower::Emitter& code, ir::Address state, ir::Address entry) const;
  /// Emits code that writes a new entry, and adds it to the aggregates.
  Results emit_fill(const lower::AccumulatorTarget& site,
                    const lower::Aggregation::Arguments& arguments) const;
  /// The schema of the saved rows.
  Schema row_schema() const;
};

}  // namespace weir

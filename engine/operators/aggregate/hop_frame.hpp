// The frame that holds the rows of a HOP's open windows.
#pragma once

#include <algorithm>

#include "base/memory/give_back.hpp"
#include "operators/over/queued_frame.hpp"

namespace weir {

/// A late row is appended like any other. Before the frame is next read or slid, the end of its queue is
/// sorted by time, so the cost depends on how late rows are, and not on how many the frame holds.
class HopFrame final : public QueuedFrame {
 public:
  HopFrame(const OperatorSetup& setup, const plan::Group& group);

  using FrameState::partitions;

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    return emit_row_at(pipeline, key, arguments, pipeline.code().now());
  }
  /// If the time may be earlier than the clock, `note_late_row` must have been called.
  Results emit_row_at(PipelineBuilder& pipeline, const RowKeyValues& key,
                      const lower::Aggregation::Arguments& arguments, ir::Int time);
  void note_late_row(Nanos time) { unsorted_from_ = std::min(unsorted_from_, time); }

  /// Drops the rows before `start`, and returns whether any rows are left.
  bool slide_to(Nanos start);

  /// Calls `visit` with each key's state and newest entry, in the order of the keys' oldest rows.
  void for_each_key(const std::function<void(const std::byte* state, const std::byte* newest)>& visit);

  void restore(const StateReader& state, const std::string& role) override;

 private:
  /// What follows each Trailer.
  struct Position {
    /// It rises along the queue, so that groups can be put in the order of their first rows.
    std::uint64_t number;
    /// The key's entry before this one. It is undefined in the key's oldest.
    lower::FrameEntry* previous;
  };

  struct Key {
    std::byte* state;
    std::uint64_t first_row = 0;
  };

  Position& position_of(std::byte* entry) const {
    return *reinterpret_cast<Position*>(entry + extra_offset());
  }
  std::byte* append(std::byte* state, Nanos time) override;
  void sort_late_rows();
  void take_back(std::byte* entry);
  void put_back(std::byte* entry);

  std::uint64_t admitted_ = 0;
  /// The entries before this time are in order, and precede all the others.
  Nanos unsorted_from_ = kEndOfTime;
  lower::Kernel take_back_;
  lower::Kernel put_back_;
  /// The keys that have rows.
  std::vector<Key> keys_;
  Pool::OnClear on_clear_{context().pool, [this] { give_back(keys_); }};
};

}  // namespace weir

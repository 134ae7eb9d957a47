// ROWS frames, and the cell that serves lag.

#include <algorithm>
#include <bit>

#include "operators/over/sliding_frame.hpp"

namespace weir {

namespace {

// A key's entries form a ring, so that once it is full each row takes the place of the oldest. A short ring
// lies in the key's record, and a long one is allocated as it fills, in ever longer runs of adjacent entries.
class RingFrame final : public SlidingFrame {
 public:
  RingFrame(const FrameSetup& setup, lower::Aggregation aggregation, std::size_t ring_bytes)
      : SlidingFrame(setup.table, setup.frame.keys, std::move(aggregation), setup.context,
                     {.release = [this](std::byte* state) { release_entries(state); },
                      .lifetime = setup.expiry,
                      .timer = setup.timer},
                     ring_bytes != 0 ? ring_bytes : sizeof(Runs)),
        preceding_(setup.frame.preceding),
        is_in_record_(ring_bytes != 0) {}

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    lower::Emitter& code = pipeline.code();
    const ir::Address state = states().emit_state(pipeline, key);
    const ir::Label has_room = code.label();
    code.branch_if(code.load(state + aggregation().rows().offset), ir::Condition::LessEqual,
                   code.constant(preceding_), has_room);
    const ir::Int oldest = code.load(state + offsetof(lower::FrameChain, oldest));
    emit_remove_oldest(code, state, {oldest});
    code.store(state + offsetof(lower::FrameChain, newest), oldest);
    const auto entry = code.copy<ir::Int>(oldest);
    code.cold_block(has_room, [&] {
      code.assign(entry, code.call_out<grow>(code.pointer(this), code.pointer_to(state)));
    });
    return emit_fill({code, state, {code.copy<ir::Int>(entry)}}, arguments);
  }

 private:
  /// What a key's record has in place of a long ring.
  struct Runs {
    std::byte* first;
    /// How many entries of the latest run are still unused.
    std::size_t spare;
  };

  std::byte* ring_in(std::byte* state) const { return state + aggregation().totals().size(); }
  Runs& runs_in(std::byte* state) const { return *reinterpret_cast<Runs*>(ring_in(state)); }

  // The number of entries in the run that starts with this one. The pool's large sizes are powers of two.
  std::size_t run_length(std::size_t entry) const {
    constexpr std::size_t kMaxRunBytes = 4096;
    const std::size_t size = aggregation().entry_size();
    const std::size_t fitting = std::bit_floor(std::min(kMaxRunBytes, entry * size)) / size;
    return std::clamp<std::size_t>(fitting, 1, static_cast<std::size_t>(preceding_) + 1 - entry);
  }

  std::byte* new_entry(std::byte* state, std::size_t rows) {
    const std::size_t size = aggregation().entry_size();
    if (is_in_record_) return ring_in(state) + rows * size;
    Runs& runs = runs_in(state);
    if (runs.spare != 0) {
      --runs.spare;
      return bytes_of(chain_in(state).newest) + size;
    }
    std::byte* const run = context().pool.allocate(run_length(rows) * size);
    runs = {rows == 0 ? run : runs.first, run_length(rows) - 1};
    return run;
  }

  static std::byte* grow(RingFrame* frame, std::byte* state) { return frame->append(state, kNoTime); }

  std::byte* append(std::byte* state, Nanos /*time*/) override {
    const auto rows = aggregation().rows().load<std::size_t>(state);
    lower::FrameEntry* const entry = entry_at(new_entry(state, rows));
    lower::FrameChain& chain = chain_in(state);
    (rows == 0 ? chain.oldest : chain.newest->next) = entry;
    chain.newest = entry;
    entry->next = chain.oldest;
    return bytes_of(entry);
  }

  void release_entries(std::byte* state) {
    for_each_entry_of(aggregation(), state, [&](std::byte* entry) {
      release_strings(aggregation().arguments(), entry, context().pool);
    });
    if (is_in_record_) return;
    const auto rows = aggregation().rows().load<std::size_t>(state);
    const std::size_t size = aggregation().entry_size();
    std::byte* run = runs_in(state).first;
    for (std::size_t entry = 0; entry < rows; entry += run_length(entry)) {
      std::byte* const last = run + (std::min(run_length(entry), rows - entry) - 1) * size;
      context().pool.release(std::exchange(run, bytes_of(entry_at(last)->next)), run_length(entry) * size);
    }
  }

  void for_each_entry(const VisitEntry& visit) const override {
    states().for_each([&](std::byte* state) {
      for_each_entry_of(aggregation(), state, [&](std::byte* entry) { visit(state, entry, kNoTime); });
    });
  }

  std::int64_t preceding_;
  bool is_in_record_;
};

// A frame of two rows that is asked only for its count and its first values, as by lag. The older row is
// never read again, so a key keeps just the newer, and is saved as a frame of that one row.
class LagFrame final : public SlidingFrame {
 public:
  LagFrame(const FrameSetup& setup, lower::Aggregation aggregation, std::size_t entry_size)
      : SlidingFrame(setup.table, setup.frame.keys, std::move(aggregation), setup.context,
                     {.lifetime = setup.expiry, .timer = setup.timer}, entry_size) {}

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    lower::Emitter& code = pipeline.code();
    const auto write = [&](ir::Address state) {
      aggregation().emit_entry(code, arguments, state + cell_offset());
    };
    const ir::Address state = states().emit_state(pipeline, key, {}, write);
    const ir::Int count = code.binary(ir::Op::Add, code.load(state + aggregation().rows().offset), 1);
    lower::Aggregation::Arguments firsts =
        aggregation().loaded_arguments({code, state, state + cell_offset()});
    for (lower::Scalar& first : firsts) first = code.settled(first);
    write(state);
    code.store(state + aggregation().rows().offset, code.constant(1));
    return [this, count, firsts](std::size_t index) {
      const auto argument = aggregation().argument_of(index);
      return argument ? firsts[*argument] : lower::Scalar{Type::Long, count};
    };
  }

  void save(const StateWriter& state, const std::string& role) const override {
    states().for_each([&](std::byte* each) { set_totals(each); });
    SlidingFrame::save(state, role);
  }

  void restore(const StateReader& state, const std::string& role) override {
    SlidingFrame::restore(state, role);
    states().for_each([&](std::byte* each) { set_totals(each); });
  }

 private:
  std::size_t cell_offset() const { return aggregation().totals().size(); }
  std::byte* append(std::byte* state, Nanos /*time*/) override { return state + cell_offset(); }

  void for_each_entry(const VisitEntry& visit) const override {
    states().for_each([&](std::byte* state) { visit(state, state + cell_offset(), kNoTime); });
  }

  // Makes the totals those of the one row.
  void set_totals(std::byte* state) const {
    aggregation().rows().store<std::int64_t>(state, 1);
    for (std::size_t i = 0; i < aggregation().arguments().columns().size(); ++i) {
      if (const auto nulls = aggregation().nulls_of(i))
        Place{}.store<std::int64_t>(
            state + *nulls, aggregation().arguments()[i].place.is_null(state + cell_offset()) ? 1 : 0);
    }
  }
};

bool is_lag(const plan::Aggregate& aggregate) {
  return !aggregate.argument || (aggregate.kind == AggregateKind::First && aggregate.order.empty());
}

}  // namespace

std::unique_ptr<FrameState> make_rows_frame(const FrameSetup& setup) {
  // Every key pays for a ring in its record, however few rows it has.
  constexpr std::size_t kMaxRingInRecord = 192;
  const plan::Frame& frame = setup.frame;
  lower::Aggregation aggregation = keyed_aggregation(frame.aggregates, lower::Lifetime::Sliding);
  const std::size_t size = aggregation.entry_size();
  if (frame.preceding == 1 && std::ranges::all_of(frame.aggregates, is_lag) &&
      aggregation.arguments().strings().empty())
    return std::make_unique<LagFrame>(setup, std::move(aggregation), size);
  const bool is_short = std::cmp_less(frame.preceding, kMaxRingInRecord / size);
  return std::make_unique<RingFrame>(setup, std::move(aggregation),
                                     is_short ? (frame.preceding + 1) * size : 0);
}

}  // namespace weir

#include "operators/aggregate/hop_frame.hpp"

#include <cstring>
#include <ranges>

namespace weir {

HopFrame::HopFrame(const OperatorSetup& setup, const plan::Group& group)
    : QueuedFrame(
          *setup.keys.front(), group.keys, group.aggregates, setup.execution_context.context,
          setup.execution_context.backend, [this](std::byte* state) { keys_.push_back({state}); },
          sizeof(Position)) {
  const auto kernel_of = [&](auto emit) {
    lower::Emitter code;
    (aggregation().*emit)({code, {ir::Program::kFirst}, {ir::Program::kSecond}});
    return code.finish(setup.execution_context.backend);
  };
  take_back_ = kernel_of(&lower::Aggregation::emit_take_back);
  put_back_ = kernel_of(&lower::Aggregation::emit_put_back);
}

FrameState::Results HopFrame::emit_row_at(PipelineBuilder& pipeline, const RowKeyValues& key,
                                          const lower::Aggregation::Arguments& arguments, ir::Int time) {
  lower::Emitter& code = pipeline.code();
  const ir::Address state = states().emit_state(pipeline, key);
  const ir::Int previous = code.load(state + offsetof(lower::FrameChain, newest));
  const ir::Address entry = emit_enqueue(code, state, time);
  code.store(entry + extra_offset() + offsetof(Position, previous), previous);
  code.store(entry + extra_offset() + offsetof(Position, number), code.load(code.fixed(&admitted_)));
  code.increase(code.fixed(&admitted_), 1);
  return emit_fill({code, state, entry}, arguments);
}

std::byte* HopFrame::append(std::byte* state, Nanos time) {
  lower::FrameEntry* const previous = chain_in(state).newest;
  std::byte* const entry = QueuedFrame::append(state, time);
  position_of(entry) = {admitted_++, previous};
  return entry;
}

bool HopFrame::slide_to(Nanos start) {
  sort_late_rows();
  const bool has_rows = drop_before(start);
  std::erase_if(keys_, [&](const Key& key) { return !KeyedState::is_present(key.state); });
  states().collect();
  return has_rows;
}

void HopFrame::for_each_key(const std::function<void(const std::byte*, const std::byte*)>& visit) {
  sort_late_rows();
  for (Key& key : keys_) key.first_row = position_of(bytes_of(chain_in(key.state).oldest)).number;
  std::ranges::sort(keys_, {}, &Key::first_row);
  for (const Key& key : keys_) visit(key.state, bytes_of(chain_in(key.state).newest));
}

void HopFrame::restore(const StateReader& state, const std::string& role) {
  QueuedFrame::restore(state, role);
  Nanos latest = kNoTime;
  entries().for_each([&](std::byte* entry) {
    const Nanos time = trailer_of(entry).time;
    if (time < latest) note_late_row(time);
    latest = std::max(latest, time);
  });
}

// The rounding of a variance depends on which entries are taken back. So that a restored frame takes back the
// same ones, those that are in place already are left alone.
void HopFrame::sort_late_rows() {
  if (unsorted_from_ == kEndOfTime) return;
  const auto time_of = [this](std::byte* entry) { return trailer_of(entry).time; };
  const std::vector<std::byte*> tail =
      entries().tail([&](std::byte* entry) { return time_of(entry) >= unsorted_from_; });
  unsorted_from_ = kEndOfTime;
  std::vector<std::byte*> sorted = tail;
  std::ranges::stable_sort(sorted, {}, time_of);
  const auto in_place = static_cast<std::size_t>(std::ranges::mismatch(tail, sorted).in1 - tail.begin());
  const std::span places = std::span(tail).subspan(in_place);

  for (std::byte* const entry : std::views::reverse(places)) take_back(entry);
  const std::size_t size = entries().entry_size();
  std::vector<std::byte> copies(places.size() * size);
  for (std::size_t i = 0; i < places.size(); ++i) std::memcpy(&copies[i * size], sorted[in_place + i], size);
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::memcpy(places[i], &copies[i * size], size);
    put_back(places[i]);
  }
}

// While a key has no entry, its `newest` points to its own state, as when it starts.
void HopFrame::take_back(std::byte* entry) {
  std::byte* const state = trailer_of(entry).state;
  take_back_.run_on(context(), state, entry);
  lower::FrameChain& chain = chain_in(state);
  chain.newest = chain.oldest == entry_at(entry) ? entry_at(state) : position_of(entry).previous;
}

void HopFrame::put_back(std::byte* entry) {
  std::byte* const state = trailer_of(entry).state;
  lower::FrameEntry* const previous = std::exchange(chain_in(state).newest, entry_at(entry));
  previous->next = entry_at(entry);
  entry_at(entry)->next = nullptr;
  position_of(entry) = {admitted_++, previous};
  put_back_.run_on(context(), state, entry);
}

}  // namespace weir

// How an Executor gives memory back after a burst.
#include "base/memory/give_back.hpp"
#include "project/executor.hpp"

namespace weir {

void Executor::observe_memory() {
  const Pool& pool = context_.pool;
  state_bursts_.observe(context_.now, {pool.bytes(), pool.bytes_in_use(), pool.bytes_in_use()});
  Arena& queued = scheduler_.queued().arena();
  // Scratch in proportion to the state counts as in use, as each window that closes may need it again.
  const std::size_t usual = pool.bytes() / 2;
  scratch_bursts_.observe(context_.now,
                          {context_.arena.capacity() + queued.capacity(),
                           std::max(usual, context_.arena.take_peak() + queued.take_peak()), usual});
}

void Executor::review_memory() {
  graph_.collect_keys();
  observe_memory();
  context_.pool.note_review();
  // An ad-hoc query is not compacted, as the copy of its state would count towards its limit.
  if (state_bursts_.is_due(context_.now) && Budget::current() == nullptr) {
    if (slot_pin_.use_count() > 1) return context_.pool.ask_for_review();
    compact();
    state_bursts_.note_given_back();
  } else if (!scratch_bursts_.is_due(context_.now)) {
    return;
  }
  context_.arena.release();
  scheduler_.queued().arena().release();
  graph_.call_on_all(&Operator::release_buffers);
  scratch_bursts_.note_given_back();
  trim_malloc();
}

// A few survivors scattered through a burst's memory would pin most of its pages, so they have to move. Saved
// state has no pointers and no slots, so saving and restoring moves every kind of state.
void Executor::compact() {
  const auto for_each_owner = [&](const auto& visit) {
    for (plan::NodeId id = 0; id < plan_->nodes.size(); ++id) {
      const plan::Node& node = plan_->nodes[id];
      if (node.keeps_state() && !node.is<plan::NativeInstance>() && !node.is<plan::Ticks>())
        visit(graph_.at(id), StateOwner{std::to_string(id)});
    }
  };
  const auto move_waiting_rows = [&](auto& memory) {
    waiting_.move_rows([&](const ReorderBuffer::Row& row) {
      return kept_row(ports_[row.input].admitted, row.bytes, memory);
    });
  };
  std::vector<char> bytes;
  StateEncoder encoder(
      [&](const std::string& chunk) { bytes.insert(bytes.end(), chunk.begin(), chunk.end()); });
  for_each_owner([&](const Operator& op, const StateOwner& owner) { op.save({encoder, owner}); });
  encoder.finish();
  const SavedState state = decode_state({bytes.data(), bytes.size()});
  Arena waiting_rows;
  move_waiting_rows(waiting_rows);

  context_.pool.clear();

  move_waiting_rows(context_.pool);
  waiting_rows.release();
  for_each_owner([&](Operator& op, const StateOwner& owner) { op.restore({state, owner}); });
  give_back(bytes);
  run_until_idle();
}

}  // namespace weir

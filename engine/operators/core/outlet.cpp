#include "operators/core/outlet.hpp"

#include "operators/core/operator.hpp"

namespace weir {

Outlet::Outlet(const plan::Node& node, Validity validity, Scheduler& scheduler)
    : scheduler_(scheduler), node_(node), layout_(node.schema), validity_(validity) {}

void Outlet::attach(Inlet& reader, bool may_call) {
  readers_.push_back(&reader);
  if (!may_call) distant_readers_.push_back(&reader);
  choose_direct();
}

void Outlet::detach(const Inlet& reader) {
  std::erase(readers_, &reader);
  std::erase(distant_readers_, &reader);
  choose_direct();
}

void Outlet::set_pipelines(RowReceiver& chain, RowReceiver& whole) {
  chain_ = &chain;
  whole_ = &whole;
  choose_direct();
}

void Outlet::set_always_queues(bool always_queues) {
  always_queues_ = always_queues;
  choose_direct();
}

void Outlet::choose_direct() {
  scheduler_.note_new_wiring();
  const bool is_direct = readers_.size() == 1 && distant_readers_.empty() && !always_queues_;
  const bool is_inlined = is_direct && readers_.front()->owner->can_inline(readers_.front()->port);
  direct_ = !is_direct ? nullptr : is_inlined && chain_ != nullptr ? chain_ : readers_.front()->receiver;
  last_direct_ = is_inlined || readers_.size() > 1 ? whole_ : nullptr;
}

void Outlet::enqueue_first(const std::byte* row, std::span<Inlet* const> readers) {
  row = scheduler_.queued().keep(layout_, row);
  for (Inlet* reader : readers) {
    reader->waiting.insert(reader->waiting.begin(), row);
    scheduler_.wake(reader->rank);
  }
}

void Outlet::enqueue_within_limit(const std::byte* row) {
  enqueue(row);
  if (validity_ == Validity::DuringCall) scheduler_.queued().count_readers(readers_.size(), node_);
}

void Outlet::enqueue(const std::byte* row) {
  if (readers_.empty()) return;
  if (validity_ == Validity::DuringCall) row = scheduler_.queued().keep(layout_, row);
  for (Inlet* reader : readers_) {
    reader->waiting.push_back(row);
    scheduler_.wake(reader->rank);
  }
}

}  // namespace weir

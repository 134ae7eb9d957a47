#include "operators/core/outlet.hpp"

#include "plan/plan.hpp"

namespace weir {

Outlet::Outlet(const plan::Node& node, Validity validity, Scheduler& scheduler)
    : scheduler_(scheduler), node_(node), layout_(node.schema), validity_(validity) {}

void Outlet::attach(Inlet& reader, bool may_call) {
  readers_.push_back({&reader, may_call});
  choose_direct();
}

void Outlet::detach(const Inlet& reader) {
  std::erase_if(readers_, [&](const Reader& attached) { return attached.inlet == &reader; });
  choose_direct();
}

void Outlet::choose_direct() {
  direct_ = readers_.size() == 1 && readers_.front().may_call ? readers_.front().inlet->receiver : nullptr;
}

void Outlet::enqueue_within_limit(const std::byte* row) {
  enqueue(row);
  if (validity_ == Validity::DuringCall) scheduler_.queued().count_readers(readers_.size(), node_);
}

void Outlet::enqueue(const std::byte* row) {
  if (readers_.empty()) return;
  if (validity_ == Validity::DuringCall) row = scheduler_.queued().keep(layout_, row);
  for (const Reader& reader : readers_) {
    reader.inlet->waiting.push_back(row);
    scheduler_.wake(reader.inlet->rank);
  }
}

}  // namespace weir

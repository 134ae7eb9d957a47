#include "operators/outlet.hpp"

#include "schema/row_copy.hpp"

namespace weir {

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

void Outlet::enqueue(const std::byte* row) {
  if (readers_.empty()) return;
  if (validity_ == Validity::DuringCall) row = lasting_row(layout_, row, arena_);
  for (const Reader& reader : readers_) {
    reader.inlet->waiting.push_back(row);
    agenda_.wake(reader.inlet->rank);
  }
}

}  // namespace weir

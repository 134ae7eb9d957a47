#include "runtime/channel/batch.hpp"

#include <algorithm>
#include <new>

#include "base/memory/give_back.hpp"

namespace weir {

void Batch::release() {
  clear();
  give_back(entries_);
  arena_.release();
}

void Batch::add_control_message(const ControlMessage& control_message, std::uint32_t binding, Nanos time) {
  auto* const kept = new (arena_.allocate(sizeof control_message)) ControlMessage(control_message);
  kept->text = arena_.copy(control_message.text);
  kept->part = arena_.copy(control_message.part);
  add({.row = reinterpret_cast<const std::byte*>(kept),
       .time = time,
       .binding = binding,
       .is_control_message = true});
  ++control_messages_;
}

void Batch::move_last_to(std::size_t index) {
  std::rotate(entries_.begin() + static_cast<std::ptrdiff_t>(index), entries_.end() - 1, entries_.end());
}

const RowOrigin* Batch::keep(const RowOrigin& origin) {
  return new (arena_.allocate(sizeof origin)) RowOrigin{arena_.copy(origin.source), arena_.copy(origin.raw)};
}

const Rejection* Batch::keep(const Rejection& rejection) {
  return new (arena_.allocate(sizeof rejection)) Rejection{rejection.code, arena_.copy(rejection.message)};
}

}  // namespace weir

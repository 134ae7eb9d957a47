#include "runtime/channel/batch.hpp"

#include <algorithm>
#include <new>

namespace weir {

void Batch::add_control_message(const ControlMessage& control_message, std::uint32_t binding) {
  std::byte* place = arena_.allocate(sizeof control_message);
  new (place) ControlMessage{control_message.kind, control_message.position,
                             arena_.copy(control_message.text), control_message.read};
  add({.row = place, .binding = binding, .is_control_message = true});
}

void Batch::add_control_message_first(const ControlMessage& control_message) {
  add_control_message(control_message);
  std::ranges::rotate(entries_, entries_.end() - 1);
}

const RowOrigin* Batch::keep(const RowOrigin& origin) {
  return new (arena_.allocate(sizeof origin)) RowOrigin{arena_.copy(origin.source), arena_.copy(origin.raw)};
}

const Rejection* Batch::keep(const Rejection& rejection) {
  return new (arena_.allocate(sizeof rejection)) Rejection{rejection.code, arena_.copy(rejection.message)};
}

}  // namespace weir

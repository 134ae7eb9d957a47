#include "runtime/channel/batch.hpp"

#include <algorithm>
#include <new>

namespace weir {

void Batch::add_notice(const Notice& notice, std::uint32_t binding) {
  std::byte* place = arena_.allocate(sizeof notice);
  new (place) Notice{notice.kind, notice.position, arena_.copy(notice.text), notice.read};
  add({.row = place, .binding = binding, .is_notice = true});
}

void Batch::add_notice_first(const Notice& notice) {
  add_notice(notice);
  std::ranges::rotate(entries_, entries_.end() - 1);
}

const RowOrigin* Batch::keep(const RowOrigin& origin) {
  return new (arena_.allocate(sizeof origin)) RowOrigin{arena_.copy(origin.source), arena_.copy(origin.raw)};
}

const Rejection* Batch::keep(const Rejection& rejection) {
  return new (arena_.allocate(sizeof rejection)) Rejection{rejection.code, arena_.copy(rejection.message)};
}

}  // namespace weir

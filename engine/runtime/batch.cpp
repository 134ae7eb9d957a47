#include "runtime/batch.hpp"

#include <new>

namespace weir {

const RowOrigin* Batch::keep(const RowOrigin& origin) {
  return new (arena_.allocate(sizeof origin)) RowOrigin{arena_.copy(origin.source), arena_.copy(origin.raw)};
}

const Rejection* Batch::keep(const Rejection& rejection) {
  return new (arena_.allocate(sizeof rejection)) Rejection{rejection.code, arena_.copy(rejection.message)};
}

}  // namespace weir

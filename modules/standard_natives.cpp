// Registers the standard modules that are written in C++.
#include "order_book.hpp"
#include "plan/modules/standard_modules.hpp"

namespace weir::plan {

const Registry& standard_natives() {
  static const Registry registry = [] {
    Registry natives;
    natives.add_module<modules::OrderBook>("order_book");
    return natives;
  }();
  return registry;
}

}  // namespace weir::plan

#include "operators/select.hpp"

namespace weir {

void Select::emit_fast_path(lower::Emitter& code) {
  lower::Expressions values(code, lower::input_columns(code, input()));
  emit_output(values);
}

}  // namespace weir

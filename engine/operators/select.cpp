#include "operators/select.hpp"

namespace weir {

Select::Select(const OperatorSetup& setup) : Operator(setup) {
  lower::Emitter code;
  emit(code);
  kernel_ = compile(code);
}

void Select::emit(lower::Emitter& code) {
  lower::Expressions values(code, lower::input_columns(code, input()));
  emit_output(values);
}

void Select::receive(const std::byte* row) {
  const std::array rows{row};
  conclude(kernel_.run(context(), rows.data()), kernel_, row);
}

}  // namespace weir

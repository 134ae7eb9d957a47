#include "operators/operator.hpp"

namespace weir {
namespace {

class Select final : public Operator {
 public:
  explicit Select(const OperatorSetup& setup) : Operator(setup) {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    emit_output(values);
    kernel_ = compile(code);
  }

  void receive(const std::byte* row) override {
    const std::array rows{row};
    conclude(kernel_.run(context(), rows.data()), kernel_, row);
  }

 private:
  lower::Kernel kernel_;
};

}  // namespace

std::unique_ptr<Operator> make_select(const OperatorSetup& setup) { return std::make_unique<Select>(setup); }

}  // namespace weir

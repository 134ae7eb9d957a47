// The stateless operator that filters rows and computes their output columns.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

class Select final : public Operator, public FastPath {
 public:
  explicit Select(const OperatorSetup& setup) : Operator(setup), kernel_(compile_fast_path(*this)) {}

  void receive(const std::byte* row) override { run_fast_path(*this, kernel_, row); }
  void emit_fast_path(lower::Emitter& code) override;
  void run_slow_path(lower::Status status, const lower::Kernel& kernel, const std::byte* row) override {
    drop(status, kernel, input(), row);
  }
  Operator& owner() override { return *this; }

 private:
  lower::Kernel kernel_;
};

}  // namespace weir

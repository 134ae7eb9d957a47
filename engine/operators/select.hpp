// The stateless operator that filters rows and computes their output columns.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

class Select final : public Operator, public FastPath {
 public:
  explicit Select(const OperatorSetup& setup) : Operator(setup), kernel_(compile_lead(*this)) {}

  void receive(const std::byte* row) override { run_lead(*this, kernel_, row); }
  void emit_lead(lower::Emitter& code) override;
  void conclude_lead(lower::Status status, const lower::Kernel& kernel, const std::byte* row) override {
    drop(status, kernel, input(), row);
  }
  Operator& owner() override { return *this; }

 private:
  lower::Kernel kernel_;
};

}  // namespace weir

#pragma once

#include "operators/operator.hpp"

namespace weir {

/// Filters and projects.
class Select final : public Operator {
 public:
  explicit Select(const OperatorSetup& setup);

  void receive(const std::byte* row) override;

  // For a caller that makes this operator's work part of a kernel of its own.
  void emit(lower::Emitter& code);
  using Operator::conclude;

 private:
  lower::Kernel kernel_;
};

}  // namespace weir

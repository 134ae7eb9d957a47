// The stateless operator that filters rows and computes their output columns.
#pragma once

#include "operators/pipeline/pipeline.hpp"

namespace weir {

class Select final : public InlineOperator {
 public:
  explicit Select(const OperatorSetup& setup) : InlineOperator(setup) {}

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Expressions values(pipeline.code(), pipeline.columns());
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::Always));
  }
};

}  // namespace weir

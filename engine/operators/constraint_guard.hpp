// The operator that rejects the rows that break a constraint of a loaded module's input.
#pragma once

#include "operators/core/reject_writer.hpp"
#include "operators/pipeline/pipeline_builder.hpp"

namespace weir {

/// A pipeline tests the row itself, and calls the operator only for a bad one.
class ConstraintGuard final : public RejectWriter {
 public:
  using RejectWriter::RejectWriter;

  bool can_inline(std::size_t /*port*/) const override { return true; }
  Outlet* inline_outlet(std::size_t /*port*/) override { return nullptr; }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Expressions values(pipeline.code(), pipeline.columns());
    values.branch_unless_true(node().condition, pipeline.skip());
    const ir::Label is_bad = pipeline.code().label();
    pipeline.code().jump(is_bad);
    pipeline.code().cold_block(is_bad, [&] { pipeline.call_operator(); });
  }
};

}  // namespace weir

#include "operators/pipeline/pipeline.hpp"

namespace weir {

void Pipeline::compile() {
  lower::Emitter code;
  PipelineBuilder(code, make_schedule_(), PipelineBuilder::Clock::MayBeUnset)
      .emit(PipelineRow::in_memory(code, ir::Program::kFirst, layout_));
  kernel_ = code.finish(backend_);
  compiled_version_ = wiring_version_;
}

}  // namespace weir

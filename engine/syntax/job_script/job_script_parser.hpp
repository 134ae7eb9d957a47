#pragma once

#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"

namespace weir::syntax {

/// The schemas of a job script, as statements that create them. Mistakes go to `diagnostics`.
ast::Module parse_job_script(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace weir::syntax

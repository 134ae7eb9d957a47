// Imports schemas from a job script: the text form of an ETL job, with `addSchema` and `addColumn` blocks.
// docs/connecting/job-scripts.md describes it.
#pragma once

#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"

namespace weir::syntax {

/// Returns a CREATE SCHEMA statement for each schema of the script. Errors are reported to `diagnostics`.
ast::Module parse_job_script(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace weir::syntax

// Plans a MATCH_RECOGNIZE.
#pragma once

#include "plan/module_scope.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// Returns the RowPattern node of a MATCH_RECOGNIZE that reads `rows`.
Node pattern_node(const ast::MatchRecognize& syntax, const Location& where, const Edge& rows,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator);

}  // namespace weir::plan

#pragma once

#include "plan/module_scope.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// The node of a MATCH_RECOGNIZE on those rows.
Node pattern_node(const ast::MatchRecognize& syntax, const Location& where, const Edge& rows,
                  const ModuleScope& scope, const ConstantEvaluator& evaluator);

}  // namespace weir::plan

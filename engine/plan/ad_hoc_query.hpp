// A SELECT over a running project, as a project of its own.
#pragma once

#include "plan/passes/rows_read.hpp"
#include "plan/planner.hpp"

namespace weir::plan {

struct AdHocQuery {
  /// A stream or a table of the running project, and the query's copy of it.
  struct CopiedStream {
    StreamId original;
    InputId copy;
  };
  struct CopiedTable {
    TableId original;
    TableId copy;
    RowsRead rows = {.first = RowsRead::kAll};
  };

  Plan plan;
  StreamId result = 0;
  /// Only those that it reads.
  std::vector<CopiedStream> streams = {};
  std::vector<CopiedTable> tables = {};
  /// Otherwise it reads only tables, once.
  bool is_live = false;
};

/// `request.module` is the query, which sees the names that the top module of `running` does, and those of
/// all other streams. Throws a diagnostic.
AdHocQuery plan_ad_hoc_query(const PlanRequest& request, const Plan& running,
                             const ConstantEvaluator& evaluator);

}  // namespace weir::plan

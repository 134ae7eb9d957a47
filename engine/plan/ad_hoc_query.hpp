// Plans an ad-hoc query: a SELECT over a running project, which runs as a project of its own.
#pragma once

#include "plan/passes/rows_read.hpp"
#include "plan/planner.hpp"

namespace weir::plan {

struct AdHocQuery {
  /// A stream of the running project, and the query's input that receives its rows.
  struct CopiedStream {
    StreamId original;
    InputId copy;
  };
  /// A table of the running project, the query's copy of it, and the rows that must be copied.
  struct CopiedTable {
    TableId original;
    TableId copy;
    RowsRead rows = {.first = RowsRead::kAll};
  };

  Plan plan;
  StreamId result = 0;
  /// Only the streams and tables that the query reads.
  std::vector<CopiedStream> streams = {};
  std::vector<CopiedTable> tables = {};
  /// Whether the query keeps running. If not, it reads only tables, once.
  bool is_live = false;
  /// For a live query: the number of rows after which it can give no more, from its LIMIT.
  std::optional<std::int64_t> max_rows = {};
};

/// `request.module` is the query's text. The query sees the tables and streams of all the modules of
/// `running`. Throws a diagnostic.
AdHocQuery plan_ad_hoc_query(const PlanRequest& request, const Plan& running,
                             const ConstantEvaluator& evaluator);

}  // namespace weir::plan

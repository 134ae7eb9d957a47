// Plans INSERT, UPDATE and DELETE on a table.
#pragma once

#include "plan/query/query_planner.hpp"

namespace weir::plan {

/// Plans one statement that writes to a table.
class TableWriter {
 public:
  TableWriter(GraphBuilder& graph, const ModuleScope& scope, const ConstantEvaluator& evaluator,
              QueryPlanner& planner, const ast::Source& target, const TableView& table)
      : graph_(graph),
        scope_(scope),
        evaluator_(evaluator),
        planner_(planner),
        target_(target),
        view_(table) {}

  /// `columns` has, for each column of the view, the column of `result` that fills it, if any.
  void insert(const QueryResult& result, const std::vector<std::optional<std::size_t>>& columns,
              const ast::OnConflict& on_conflict);
  void update(const ast::Update& statement);

 private:
  const Table& table() const { return graph_.plan().tables[view_.table]; }
  void add_table(FromColumns& columns) const;
  TableInsert conflict_rule(const ast::OnConflict& on_conflict,
                            const std::vector<std::optional<std::size_t>>& inserted) const;
  void check_conflict_target(const std::vector<ast::Name>& target) const;
  /// Returns the new value of each column of the view, or null if the column is not assigned.
  std::vector<Expr> assigned(const std::vector<ast::Assignment>& assignments,
                             const FromColumns& columns) const;
  std::vector<Expr> changed_row(const std::vector<Expr>& assigned) const;

  GraphBuilder& graph_;
  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  QueryPlanner& planner_;
  const ast::Source& target_;
  const TableView& view_;
};

}  // namespace weir::plan

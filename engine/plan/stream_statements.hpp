#pragma once

#include "plan/module_scope.hpp"
#include "plan/wiring.hpp"

namespace weir::plan {

/// Plans the statements of one module instance that declare schemas and streams, and that write to streams.
class StreamStatements {
 public:
  StreamStatements(GraphBuilder& graph, ModuleScope& scope, const ConstantEvaluator& evaluator)
      : graph_(graph), scope_(scope), evaluator_(evaluator) {}

  void plan(const ast::CreateSchema& statement);
  Formal plan(const ast::CreateStream& statement, const Location& where);
  void plan(const ast::Insert& statement, const Location& where);

  StreamId declare(const ast::Name& name, Stream::Role role, Schema schema);

 private:
  Schema schema_of(const ast::SchemaForm& form) const;
  Formal declare_input(const ast::CreateStream& statement);
  /// Writes the branches' column i to the stream's column `columns[i]`.
  void write(const std::vector<NodeId>& branches, const std::vector<ast::Name>& columns, StreamId stream);
  std::vector<ast::Name> own_names(NodeId branch);

  GraphBuilder& graph_;
  ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
};

}  // namespace weir::plan

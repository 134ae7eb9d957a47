// Plans CREATE STREAM, CREATE TABLE, INSERT, UPDATE and DELETE.
#pragma once

#include "plan/captures.hpp"
#include "plan/modules/stream_binder.hpp"
#include "plan/query/query_planner.hpp"

namespace weir::plan {

/// The stream that an input is bound to.
struct BoundStream {
  Schema schema;
  Location binding;
};
/// Returns the stream that an input with a capture is bound to, or nullopt if the input is unbound.
using BindingFinder = std::function<std::optional<BoundStream>(const std::string& input)>;

struct BoundTable {
  TableView table;
  Location binding;
};

/// Plans the streams and tables of one module instance, and its writes to them.
class StreamStatements {
 public:
  StreamStatements(GraphBuilder& graph, ModuleScope& scope, const ConstantEvaluator& evaluator,
                   Diagnostics& warnings, BindingFinder find_binding)
      : graph_(graph),
        scope_(scope),
        evaluator_(evaluator),
        warnings_(warnings),
        find_binding_(std::move(find_binding)),
        captures_(scope.prefix()) {}

  ModulePort plan(const ast::CreateStream& statement, const Location& where);
  /// `bound` is set for a loaded module's INPUT TABLE.
  void plan(const ast::CreateTable& statement, const std::optional<BoundTable>& bound);
  void plan(const ast::Insert& statement, const Location& where);
  void plan(const ast::Update& statement, const Location& where);

  ModulePort declare(const ast::Name& name, Stream::Role role, const Schema& schema);

 private:
  Schema schema_of(const ast::CreateStream& statement) const;
  ModulePort declare_input(const ast::CreateStream& statement);
  QueryPlanner planner_for(const std::string& path, const Location& where) const;
  void insert_into(const TableView& table, const ast::Insert& statement, const Location& where);

  GraphBuilder& graph_;
  ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& warnings_;
  BindingFinder find_binding_;
  Captures captures_;
};

}  // namespace weir::plan

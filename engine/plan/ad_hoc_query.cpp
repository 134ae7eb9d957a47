#include "plan/ad_hoc_query.hpp"

#include <algorithm>
#include <set>

#include "plan/modules/stream_statements.hpp"
#include "plan/table/table_declarations.hpp"
#include "syntax/query_parser.hpp"

namespace weir::plan {
namespace {

ast::Query parse_lone_query(const std::shared_ptr<const SourceFile>& text) {
  syntax::TokenStream tokens(text);
  ast::Query query = syntax::parse_query(tokens);
  tokens.accept(";");
  if (!tokens.sees(syntax::Token::Kind::End)) tokens.fail_expected("the end of the query");
  return query;
}

void declare_tables(const Plan& running, GraphBuilder& graph, ModuleScope& scope, AdHocQuery& query) {
  for (TableId id = 0; id < running.tables.size(); ++id) {
    const Table& table = running.tables[id];
    if (!running.streams[table.stream].is_top_level) continue;
    ast::CreateTable statement{{table.name, {}}};
    for (const std::string& column : table.key_names()) statement.primary_key.push_back({column, {}});
    query.tables.push_back({id, graph.plan().tables.size()});
    declare_table(statement, table.schema, graph, scope);
  }
}

// Declares an input of the query for each stream. The rows that it will receive have already passed the
// stream's constraints.
void declare_streams(const Plan& running, GraphBuilder& graph, ModuleScope& scope, AdHocQuery& query) {
  for (StreamId id = 0; id < running.streams.size(); ++id) {
    const Stream& stream = running.streams[id];
    if (stream.role == Stream::Role::Table) continue;
    const Schema& schema = running.schema_of(id);
    const std::string path = running.project + "/" + stream.path;
    const StreamId copy = graph.add_stream(path, Stream::Role::Input, schema, {});
    const StreamId rejects = graph.add_stream(path + ".REJECT", Stream::Role::Faults, {}, {});
    query.streams.push_back({id, graph.plan().inputs.size()});
    StreamBinder(graph).open_input({graph.view_of(copy), graph.view_of(rejects)}, {});
    std::string name = stream.path;
    std::ranges::replace(name, '/', '.');
    scope.declare_stream(name, graph.view_of(copy));
  }
}

void keep_only_what_is_read(AdHocQuery& query) {
  const Plan& plan = query.plan;
  std::vector<bool> leads_to_result(plan.nodes.size());
  leads_to_result[plan.streams[query.result].node] = true;
  std::set<TableId> tables;
  for (NodeId id = plan.nodes.size(); id-- > 0;) {
    const Node& node = plan.nodes[id];
    if (!leads_to_result[id] && !node.is<DelayIntake>()) continue;
    for (const Edge& edge : node.inputs) leads_to_result[edge.from] = true;
    node.match([&](const TableJoin& join) { tables.insert(join.lookup.table); },
               [&](const TableContents& contents) { tables.insert(contents.table); },
               [&](AnyOf<Delay, Ticks, TableChanges>) { query.is_live = true; },
               [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin,
                        IntervalJoin, DelayIntake, RowPattern, Unnest, TableInsert, TableUpdate, TableRows,
                        TableGroups, NativeInstance, NativeOutput>) {});
  }
  std::erase_if(query.tables, [&](const auto& table) { return !tables.contains(table.copy); });
  std::erase_if(query.streams,
                [&](const auto& stream) { return !leads_to_result[plan.inputs[stream.copy].rows]; });
  query.is_live |= !query.streams.empty();
}

}  // namespace

AdHocQuery plan_ad_hoc_query(const PlanRequest& request, const Plan& running,
                             const ConstantEvaluator& evaluator) {
  const ast::Query syntax = parse_lone_query(request.module);
  AdHocQuery query;
  GraphBuilder graph(request.project);
  ModuleScope scope("", request.registry);
  declare_tables(running, graph, scope, query);
  declare_streams(running, graph, scope, query);

  Diagnostics diagnostics;
  const Location where{request.module};
  const ast::CreateStream statement{
      .role = ast::StreamRole::Output, .name = {"the query", where}, .query = syntax};
  query.result =
      StreamStatements(graph, scope, evaluator, diagnostics, nullptr).plan(statement, where).stream.id;
  query.plan = std::move(graph.plan());
  complete_plan(query.plan, diagnostics);
  diagnostics.throw_if_errors();
  keep_only_what_is_read(query);
  if (query.is_live) refuse_top_n_of_tables(query.plan, diagnostics);
  diagnostics.throw_if_errors();
  if (query.is_live) return query;
  for (AdHocQuery::CopiedTable& table : query.tables)
    table.rows = rows_read(query.plan, table.copy, evaluator);
  return query;
}

}  // namespace weir::plan

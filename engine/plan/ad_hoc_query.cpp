#include "plan/ad_hoc_query.hpp"

#include <algorithm>
#include <set>

#include "plan/modules/stream_statements.hpp"
#include "plan/passes/completion.hpp"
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

std::string dotted(std::string path) {
  std::ranges::replace(path, '/', '.');
  return path;
}

void declare_tables(const Plan& running, GraphBuilder& graph, ModuleScope& scope, AdHocQuery& query) {
  for (TableId id = 0; id < running.tables.size(); ++id) {
    const Table& table = running.tables[id];
    ast::CreateTable statement{{dotted(table.name), {}}};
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
    scope.declare_stream(dotted(stream.path), graph.view_of(copy));
  }
}

// Each column of a copied stream has the bound that it has in the running project.
TimeBounds inherited_bounds(const AdHocQuery& query, const Plan& running,
                            const ConstantEvaluator& evaluator) {
  TimeBounds original(running, evaluator);
  original.trace_all();
  TimeBounds::Given given;
  for (const auto& [stream, copy] : query.streams)
    given[query.plan.inputs[copy].rows] = original.of_rows(running.streams[stream].node);
  return {query.plan, evaluator, given};
}

void refuse_waits_for_end(const Plan& plan, Diagnostics& diagnostics) {
  for (const Node& node : plan.nodes) {
    if (const std::optional<Location> where = waits_for_end_of_input(node))
      diagnostics.error(*where,
                        "these results would come at the end of input, which a live query never reaches",
                        "group by a window, such as TUMBLE(1 MINUTE)");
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
  complete_plan(query.plan, diagnostics, [&] {
    find_completions(query.plan, inherited_bounds(query, running, evaluator), diagnostics);
  });
  refuse_waits_for_end(query.plan, diagnostics);
  diagnostics.throw_if_errors();
  keep_only_what_is_read(query);
  if (query.is_live) refuse_top_n_of_tables(query.plan, diagnostics);
  diagnostics.throw_if_errors();
  const std::vector<Edge>& writers = query.plan.nodes[query.plan.streams[query.result].node].inputs;
  const auto* const last = writers.size() == 1 ? query.plan.nodes[writers.front().from].as<TopN>() : nullptr;
  if (last != nullptr && last->scope == TopN::Scope::Stream) query.max_rows = last->limit;
  if (query.is_live) return query;
  for (AdHocQuery::CopiedTable& table : query.tables)
    table.rows = rows_read(query.plan, table.copy, evaluator);
  return query;
}

}  // namespace weir::plan

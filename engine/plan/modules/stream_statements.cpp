#include "plan/modules/stream_statements.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expressions/schema_resolver.hpp"
#include "plan/modules/computed_declarations.hpp"
#include "plan/table/table_declarations.hpp"
#include "plan/table/table_writes.hpp"
#include "schema/rejection.hpp"
#include "schema/row_mapper.hpp"

namespace weir::plan {
namespace {

/// For each column of `target`, returns the position of its name in `columns`, if it is there.
std::vector<std::optional<std::size_t>> positions_in(const std::vector<ast::Name>& columns,
                                                     const Schema& target, const std::string& owner) {
  std::vector<std::optional<std::size_t>> sources(target.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    auto& source = sources[column_called(columns[i], target, owner)];
    if (source) fail_at(columns[i].where, fmt::format("column '{}' is named twice", columns[i].text));
    source = i;
  }
  return sources;
}

std::vector<std::optional<std::size_t>> inserted_columns(const ast::Insert& statement,
                                                         const QueryResult& result, const Schema& target,
                                                         const std::string& owner) {
  if (statement.by_name) check_distinct_names(result);
  const std::vector<ast::Name>& named = statement.by_name ? result.columns : statement.columns;
  const std::size_t wanted = named.empty() ? target.size() : named.size();
  if (result.columns.size() != wanted) {
    fail_at(statement.query.branches.front().where,
            fmt::format("this query has {}, but the INSERT takes {}",
                        counted(result.columns.size(), "column"), wanted),
            "columns go by position; INSERT INTO ... BY NAME matches their names");
  }
  return named.empty() ? same_columns(wanted) : positions_in(named, target, owner);
}

// Returns the index of the part that a TIME clause names. Throws unless that part is a timestamp.
std::size_t time_part(const ast::Path& path, const Schema& schema, std::string owner) {
  std::size_t part = 0;
  const Schema* fields = &schema;
  const Field* field = nullptr;
  for (const std::string& name : path.parts) {
    if (field != nullptr && field->type != Type::Tuple)
      fail_at(path.where,
              fmt::format("'{}' is {}, which has no members", field->name, type_and_location(*field)));
    const std::size_t index = column_called({name, path.where}, *fields, owner);
    part += count_parts(*fields, index) + (field != nullptr ? 1 : 0);
    field = &(*fields)[index];
    fields = &field->type.members();
    owner += "." + name;
  }
  if (field->type == Type::Timestamp) return part;
  fail_at(path.where,
          fmt::format("TIME needs a timestamp, but '{}' is {}", field->name, type_and_location(*field)));
}

}  // namespace

Schema StreamStatements::schema_of(const ast::CreateStream& statement) const {
  return SchemaResolver(scope_, evaluator_).schema_of(*statement.schema, statement.name, warnings_);
}

ModulePort StreamStatements::declare(const ast::Name& name, Stream::Role role, const Schema& schema) {
  scope_.check_stream_name(name);
  const Schema outer = role == Stream::Role::Local ? schema : captures_.outer_schema(schema, name);
  const StreamId id = graph_.add_stream(scope_.path_of(name.text), role, flat_schema(outer), name.where);
  scope_.declare_stream(
      name.text, {id, (role == Stream::Role::Input ? add_view : add_source)(graph_, id, schema, name.where)});
  if (scope_.is_top() && has_capture(schema)) graph_.plan().generic_streams.emplace(name.text, schema);
  return {{id, add_view(graph_, id, outer, name.where)}};
}

ModulePort StreamStatements::declare_input(const ast::CreateStream& statement) {
  const ast::Name& name = statement.name;
  const ComputedDeclarations declarations(statement, scope_, evaluator_);
  Schema schema = SchemaResolver(scope_, evaluator_).schema_of(declarations.plain_form(), name, warnings_);
  if (statement.time_column) time_part(*statement.time_column, schema, name.text);
  if (has_capture(schema)) {
    const BoundStream bound = find_binding_(name.text).value_or(BoundStream{});
    schema = captures_.take_from(std::move(schema), bound.schema, bound.binding);
  }
  ModulePort input = declare(name, Stream::Role::Input, schema);
  const Schema flat = graph_.plan().schema_of(input.stream.id);
  if (statement.time_column) input.time_column = time_part(*statement.time_column, flat, name.text);
  const std::vector<Expr>& computed = graph_.plan().streams[input.stream.id].computed =
      declarations.expressions_for(flat);
  if (statement.time_column && !computed.empty()) {
    if (const Expr& time = computed[*find_field(flat, statement.time_column->parts.front())])
      check_computed_time(time);
  }

  const std::string path = name.text + ".REJECT";
  const auto& named = statement.schema->same_as;
  const auto chosen = named ? scope_.schema(*named).rejects : std::nullopt;
  const StreamId rejects = graph_.add_stream(scope_.path_of(path), Stream::Role::Faults,
                                             chosen.value_or(reject_schema(flat)), name.where);
  scope_.declare_stream(path, {rejects, add_view(graph_, rejects, reject_schema(schema), name.where)});
  input.rejects = {
      rejects, add_view(graph_, rejects, reject_schema(graph_.node(input.stream.rows).schema), name.where)};
  return input;
}

QueryPlanner StreamStatements::planner_for(const std::string& path, const Location& where) const {
  return {graph_, scope_, evaluator_, warnings_, graph_.new_statement(path, where)};
}

ModulePort StreamStatements::plan(const ast::CreateStream& statement, const Location& where) {
  if (statement.role == ast::StreamRole::Input) return declare_input(statement);
  const auto role = statement.role == ast::StreamRole::Output ? Stream::Role::Output : Stream::Role::Local;
  std::optional<ModulePort> stream;
  if (statement.schema) stream = declare(statement.name, role, captures_.resolved(schema_of(statement)));
  if (statement.query) {
    QueryPlanner planner = planner_for(scope_.path_of(statement.name.text), where);
    const QueryResult result = planner.plan(*statement.query);
    check_distinct_names(result);
    if (!stream) stream = declare(statement.name, role, planner.common_schema(result));
    const NodeId rows = scope_.find_stream(statement.name.text)->rows;
    const std::string& path = graph_.path_of(stream->stream.id);
    planner.connect(result, rows, positions_in(result.columns, graph_.node(rows).schema, path), path);
  }
  return *stream;
}

void StreamStatements::plan(const ast::CreateTable& statement, const std::optional<BoundTable>& bound) {
  Schema schema = SchemaResolver(scope_, evaluator_).schema_of(statement.schema, statement.name, warnings_);
  scope_.check_stream_name(statement.name);
  if (bound) {
    return scope_.declare_table(statement.name.text,
                                bound_table(statement, std::move(schema), bound->table, bound->binding,
                                            captures_, graph_.plan(), warnings_));
  }
  const bool captures_nothing = statement.is_input && has_capture(schema);
  declare_table(statement,
                captures_nothing ? captures_.take_from(schema, {}, {}) : captures_.resolved(schema), graph_,
                scope_);
}

void StreamStatements::plan(const ast::Insert& statement, const Location& where) {
  const auto& target = std::get<ast::Path>(statement.target.rows);
  if (const TableView* table = scope_.find_table(target)) return insert_into(*table, statement, where);
  const StreamView stream = scope_.stream(target);
  check_writable(graph_.plan().streams[stream.id], target.where);
  if (target.parts.size() > 1) fail_at(target.where, "only its own module writes to an output");
  if (statement.on_conflict.action != ast::OnConflict::Action::Fail)
    fail_at(target.where, fmt::format("{} is a stream, whose rows never conflict", target.parts.front()));
  const std::string path = graph_.path_of(stream.id);
  QueryPlanner planner = planner_for(path, where);
  const QueryResult result = planner.plan(statement.query);
  planner.connect(result, stream.rows,
                  inserted_columns(statement, result, graph_.node(stream.rows).schema, path), path);
}

void StreamStatements::insert_into(const TableView& table, const ast::Insert& statement,
                                   const Location& where) {
  const std::string& name = graph_.plan().tables[table.table].name;
  QueryPlanner planner = planner_for(name, where);
  const QueryResult result = planner.plan(statement.query);
  TableWriter(graph_, scope_, evaluator_, planner, statement.target, table)
      .insert(result, inserted_columns(statement, result, table.schema, name), statement.on_conflict);
}

void StreamStatements::plan(const ast::Update& statement, const Location& where) {
  const TableView& table = scope_.table(std::get<ast::Path>(statement.target.rows));
  QueryPlanner planner = planner_for(graph_.plan().tables[table.table].name, where);
  TableWriter(graph_, scope_, evaluator_, planner, statement.target, table).update(statement);
}

}  // namespace weir::plan

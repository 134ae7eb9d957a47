#include "syntax/table_parser.hpp"

#include "base/diagnostics.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/query_parser.hpp"
#include "syntax/type_parser.hpp"

namespace weir::syntax {
namespace {

std::vector<ast::Assignment> parse_assignments(TokenStream& tokens) {
  tokens.expect("SET");
  std::vector<ast::Assignment> assignments;
  do {
    ast::Name column = tokens.name("a column");
    if (tokens.sees(".")) fail_at(column.where, "SET takes a column's name alone, and sets the whole column");
    tokens.expect("=");
    if (tokens.sees("DEFAULT")) fail_unsupported(tokens.here(), "SET to DEFAULT");
    assignments.push_back({std::move(column), parse_expression(tokens)});
  } while (tokens.accept(","));
  return assignments;
}

ast::Source parse_target(TokenStream& tokens) {
  const ast::Path table = tokens.path("a table");
  return {table, tokens.sees("SET") ? std::nullopt : parse_alias(tokens), table.where};
}

void parse_trigger(TokenStream& tokens, const std::string& keyword, ast::Update& statement) {
  if (!tokens.accept(keyword)) {
    fail_at(tokens.here(), "expected " + keyword + " and a stream",
            "a table is written for each row of a stream, and never just once");
  }
  statement.from = parse_source(tokens);
  if (tokens.sees_any({",", "JOIN", "LEFT", "ASOF", "INNER", "CROSS"}))
    fail_unsupported(tokens.here(), "a join here", "put it in a subquery");
  if (tokens.accept("WHERE")) statement.filter = parse_expression(tokens);
  tokens.refuse({"RETURNING"});
}

}  // namespace

ast::CreateTable parse_table(TokenStream& tokens, bool is_input) {
  ast::CreateTable table{tokens.name("the table's name"), is_input};
  if (tokens.sees("AS"))
    fail_at(tokens.here(), "a table has a schema, not a query", "fill it with INSERT INTO");
  table.schema = parse_schema(tokens, &table.primary_key);
  if (table.primary_key.empty() && tokens.accept("PRIMARY KEY"))
    table.primary_key = parse_column_names(tokens);
  if (tokens.accept("STORE")) table.store = tokens.name("the store's name");
  if (tokens.sees("TIME")) fail_at(tokens.here(), "a table's rows have no time", "only a stream has TIME");
  return table;
}

void parse_on_conflict(TokenStream& tokens, ast::OnConflict& clause) {
  if (tokens.sees("(")) clause.target = parse_column_names(tokens);
  if (tokens.accept("DO NOTHING")) {
    clause.action = ast::OnConflict::Action::Ignore;
    return;
  }
  if (!tokens.accept("DO UPDATE")) tokens.fail_expected("DO UPDATE or DO NOTHING");
  clause.action = ast::OnConflict::Action::Update;
  clause.assignments = parse_assignments(tokens);
  if (tokens.accept("WHERE")) clause.filter = parse_expression(tokens);
}

ast::Update parse_update(TokenStream& tokens) {
  ast::Update statement{parse_target(tokens)};
  statement.assignments = parse_assignments(tokens);
  parse_trigger(tokens, "FROM", statement);
  return statement;
}

ast::Update parse_delete(TokenStream& tokens) {
  tokens.expect("FROM");
  ast::Update statement{parse_target(tokens)};
  parse_trigger(tokens, "USING", statement);
  return statement;
}

}  // namespace weir::syntax

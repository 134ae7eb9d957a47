#include "syntax/query_parser.hpp"

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/expression_parser.hpp"

namespace weir::syntax {
namespace {

// Words that go on with the statement, and so cannot be an alias without AS.
bool sees_clause(const TokenStream& tokens) {
  return tokens.sees_any({"FROM",      "WHERE",  "GROUP",  "HAVING", "QUALIFY", "WINDOW",         "UNION",
                          "EXCEPT",    "ORDER",  "LIMIT",  "ASOF",   "JOIN",    "LEFT",           "RIGHT",
                          "INTERSECT", "INNER",  "FULL",   "CROSS",  "ON",      "USING",          "WITHIN",
                          "EXPIRE",    "CREATE", "INSERT", "SELECT", "LOAD",    "MATCH_RECOGNIZE"});
}

std::optional<ast::Name> parse_alias(TokenStream& tokens) {
  if (tokens.accept("AS") || (tokens.sees_name() && !sees_clause(tokens))) return tokens.name("a name");
  return std::nullopt;
}

std::optional<ast::Star> parse_star(TokenStream& tokens) {
  std::size_t ahead = 0;
  std::vector<std::string> qualifier;
  for (; tokens.sees_name(ahead) && tokens.sees(".", ahead + 1); ahead += 2) {
    qualifier.push_back(tokens.peek(ahead).text);
  }
  if (!tokens.sees("*", ahead)) return std::nullopt;
  const Location start = tokens.here();
  tokens.go_to(tokens.position() + ahead + 1);
  ast::Star star{tokens.since(start), std::move(qualifier)};
  if (tokens.accept("EXCLUDE")) {
    const auto column = [&] { return tokens.path("a column"); };
    star.excluded = tokens.accept("(") ? tokens.rest_of_list(column) : std::vector{column()};
  }
  tokens.refuse({"REPLACE", "RENAME"});
  return star;
}

void parse_items(TokenStream& tokens, ast::Select& select) {
  tokens.refuse({"DISTINCT"});
  do {
    if (auto star = parse_star(tokens)) {
      select.items.emplace_back(std::move(*star));
    } else {
      ast::Expression expression = parse_expression(tokens);
      select.items.emplace_back(ast::Output{std::move(expression), parse_alias(tokens)});
    }
  } while (tokens.accept(",") && !tokens.sees("FROM"));
}

ast::Source parse_source(TokenStream& tokens) {
  ast::Source source;
  const Location start = tokens.here();
  if (tokens.accept("(")) {
    source.rows = std::make_shared<const ast::Query>(parse_query(tokens));
    tokens.expect(")");
  } else {
    if (tokens.sees("(", 1)) tokens.refuse({"DELAY", "TICKS", "CHANGES", "UNNEST"});
    source.rows = tokens.path("a stream");
  }
  source.where = tokens.since(start);
  source.alias = parse_alias(tokens);
  tokens.refuse({"MATCH_RECOGNIZE"});
  return source;
}

ast::AsOfJoin parse_rest_of_join(TokenStream& tokens) {
  const bool keeps_unmatched = tokens.accept("LEFT OUTER") || tokens.accept("LEFT");
  if (!keeps_unmatched) tokens.accept("INNER");
  tokens.expect("JOIN");
  ast::Source right = parse_source(tokens);
  tokens.refuse({"USING"});
  tokens.expect("ON");
  ast::Expression condition = parse_expression(tokens);
  tokens.refuse({"WITHIN"});
  return {std::move(right), keeps_unmatched, std::move(condition)};
}

void parse_from(TokenStream& tokens, ast::Select& select) {
  if (!tokens.accept("FROM")) tokens.fail_expected("',' or FROM");
  select.from = parse_source(tokens);
  while (tokens.accept("ASOF")) select.joins.push_back(parse_rest_of_join(tokens));
  if (tokens.sees_any({"JOIN", "LEFT", "INNER", "RIGHT", "FULL", "CROSS", ","})) {
    fail_unsupported(tokens.here(), "a join other than ASOF [LEFT] JOIN");
  }
}

void parse_named_windows(TokenStream& tokens, ast::Select& select) {
  if (!tokens.accept("WINDOW")) return;
  do {
    ast::Name name = tokens.name("a window's name");
    tokens.expect("AS");
    select.windows.push_back({std::move(name), parse_window(tokens)});
  } while (tokens.accept(","));
}

ast::Select parse_select(TokenStream& tokens) {
  ast::Select select;
  select.where = tokens.here();
  tokens.refuse({"WITH", "VALUES"});
  if (!tokens.accept("SELECT")) tokens.fail_expected("SELECT", {"SELECT"});
  parse_items(tokens, select);
  parse_from(tokens, select);
  if (tokens.accept("WHERE")) select.filter = parse_expression(tokens);
  if (tokens.accept("GROUP")) {
    tokens.expect("BY");
    if (tokens.sees("ALL")) fail_unsupported(tokens.here(), "GROUP BY ALL");
    do {
      select.group_by.push_back(parse_expression(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.accept("HAVING")) select.having = parse_expression(tokens);
  parse_named_windows(tokens, select);
  if (tokens.accept("QUALIFY")) select.qualify = parse_expression(tokens);
  parse_named_windows(tokens, select);
  return select;
}

}  // namespace

ast::Query parse_query(TokenStream& tokens) {
  const TokenStream::Nested nested(tokens);
  ast::Query query;
  do {
    if (tokens.accept("(")) {
      std::ranges::move(parse_query(tokens).branches, std::back_inserter(query.branches));
      tokens.expect(")");
    } else {
      query.branches.push_back(parse_select(tokens));
    }
    tokens.refuse({"UNION ALL BY NAME", "ORDER BY", "LIMIT", "EXPIRE AFTER", "EXCEPT", "INTERSECT"});
  } while (tokens.accept("UNION ALL"));
  if (tokens.sees("UNION"))
    fail_at(tokens.here(), "streams are united with UNION ALL, which keeps every row");
  return query;
}

}  // namespace weir::syntax

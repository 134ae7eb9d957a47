#include "syntax/query_parser.hpp"

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/call_parser.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/pattern_parser.hpp"
#include "syntax/type_parser.hpp"

namespace weir::syntax {
namespace {

// Whether the next word continues the statement, and so cannot be an alias without AS.
bool sees_clause(const TokenStream& tokens) {
  return tokens.sees_any(
      {"FROM",         "WHERE",        "GROUP",           "HAVING",    "QUALIFY",   "WINDOW",
       "UNION",        "EXCEPT",       "ORDER",           "LIMIT",     "ASOF",      "JOIN",
       "LEFT",         "RIGHT",        "INTERSECT",       "INNER",     "FULL",      "CROSS",
       "ON",           "USING",        "WITHIN",          "EXPIRE",    "CREATE",    "INSERT",
       "SELECT",       "LOAD",         "MATCH_RECOGNIZE", "ANTI JOIN", "SEMI JOIN", "POSITIONAL JOIN",
       "NATURAL JOIN", "NATURAL LEFT", "NATURAL INNER"});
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
  if (tokens.sees("DISTINCT ON"))
    fail_unsupported(tokens.here(), "DISTINCT ON", "write QUALIFY row_number() OVER (PARTITION BY ...) = 1");
  select.is_distinct = tokens.accept("DISTINCT");
  do {
    if (auto star = parse_star(tokens)) {
      select.items.emplace_back(std::move(*star));
    } else {
      ast::Expression expression = parse_expression(tokens);
      select.items.emplace_back(ast::Output{std::move(expression), parse_alias(tokens)});
    }
  } while (tokens.accept(",") && !tokens.sees("FROM"));
}

bool accept_before_unnest(TokenStream& tokens, std::string_view join) {
  const std::size_t start = tokens.position();
  if (tokens.accept(join)) {
    tokens.accept("LATERAL");
    if (tokens.sees("UNNEST (")) return true;
  }
  tokens.go_to(start);
  return false;
}

std::optional<ast::UnnestJoin> parse_unnest_join(TokenStream& tokens) {
  const auto accept = [&](std::string_view join) { return accept_before_unnest(tokens, join); };
  const bool keeps_unmatched = accept("LEFT JOIN") || accept("LEFT OUTER JOIN");
  const bool has_condition = keeps_unmatched || accept("JOIN") || accept("INNER JOIN");
  if (!has_condition && !accept(",") && !accept("CROSS JOIN")) return std::nullopt;
  const ast::Name keyword{"unnest", tokens.here()};
  tokens.expect("UNNEST (");
  ast::UnnestJoin join{parse_expression(tokens), keyword, keyword, keeps_unmatched};
  tokens.expect(")");
  tokens.refuse({"WITH ORDINALITY"});
  if (const auto alias = parse_alias(tokens)) join.source = join.column = *alias;
  if (tokens.accept("(")) {
    join.column = tokens.name("a name for the elements");
    tokens.expect(")");
  }
  if (has_condition) tokens.expect("ON TRUE");
  return join;
}

void parse_within(TokenStream& tokens, ast::Join& join) {
  if (tokens.accept("WITHIN")) join.within = parse_arithmetic(tokens);
}

std::optional<ast::Join> parse_join(TokenStream& tokens) {
  if (tokens.accept("CROSS JOIN")) {
    ast::Join join{parse_source(tokens)};
    parse_within(tokens, join);
    return join;
  }
  const bool is_as_of = tokens.accept("ASOF");
  const bool keeps_unmatched = tokens.accept("LEFT JOIN") || tokens.accept("LEFT OUTER JOIN");
  if (!keeps_unmatched && !tokens.accept("JOIN") && !tokens.accept("INNER JOIN")) {
    if (is_as_of) tokens.fail_expected("JOIN or LEFT JOIN");
    return std::nullopt;
  }
  ast::Join join{parse_source(tokens), is_as_of, keeps_unmatched};
  if (tokens.accept("USING")) {
    join.shared_columns = parse_column_names(tokens);
  } else {
    tokens.expect("ON");
    join.condition = parse_expression(tokens);
  }
  parse_within(tokens, join);
  return join;
}

void parse_from(TokenStream& tokens, ast::Select& select) {
  if (!tokens.accept("FROM")) tokens.fail_expected("',' or FROM");
  select.from = parse_source(tokens);
  while (true) {
    if (auto unnest = parse_unnest_join(tokens)) {
      select.joins.emplace_back(std::move(*unnest));
    } else if (auto join = parse_join(tokens)) {
      select.joins.emplace_back(std::move(*join));
    } else {
      break;
    }
  }
  if (tokens.sees_any({"ANTI JOIN", "SEMI JOIN"}))
    fail_unsupported(tokens.here(), "this kind of join",
                     "write LEFT JOIN, and test the right side's key for NULL");
  if (tokens.sees_any({"RIGHT", "FULL", "NATURAL", "POSITIONAL JOIN", ","}))
    fail_unsupported(tokens.here(), "this kind of join", "write [ASOF] [LEFT] JOIN ... ON");
}

void parse_named_windows(TokenStream& tokens, ast::Select& select) {
  if (!tokens.accept("WINDOW")) return;
  do {
    ast::Name name = tokens.name("a window's name");
    tokens.expect("AS");
    select.windows.push_back({std::move(name), parse_window(tokens)});
  } while (tokens.accept(","));
}

ast::OrderAndLimit parse_order_and_limit(TokenStream& tokens) {
  ast::OrderAndLimit clause{tokens.here()};
  if (tokens.accept("ORDER BY")) {
    if (tokens.sees("ALL")) fail_unsupported(tokens.here(), "ORDER BY ALL");
    do {
      clause.keys.push_back(parse_expression(tokens));
      clause.order.push_back(parse_sort_order(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.accept("LIMIT")) clause.limit = parse_arithmetic(tokens);
  if (tokens.accept("OFFSET")) clause.offset = parse_arithmetic(tokens);
  return clause;
}

ast::Select parse_select(TokenStream& tokens) {
  ast::Select select;
  select.where = tokens.here();
  tokens.refuse({"VALUES"});
  if (!tokens.accept("SELECT")) tokens.fail_expected("SELECT", {"SELECT"});
  parse_items(tokens, select);
  parse_from(tokens, select);
  if (tokens.accept("WHERE")) select.filter = parse_expression(tokens);
  if (tokens.accept("GROUP")) {
    tokens.expect("BY");
    select.groups_by_all = tokens.accept("ALL");
    if (!select.groups_by_all || tokens.accept(",")) {
      do {
        select.group_by.push_back(parse_expression(tokens));
      } while (tokens.accept(","));
    }
  }
  if (tokens.accept("HAVING")) select.having = parse_expression(tokens);
  parse_named_windows(tokens, select);
  if (tokens.accept("QUALIFY")) select.qualify = parse_expression(tokens);
  parse_named_windows(tokens, select);
  if (tokens.sees_any({"ORDER BY", "LIMIT"})) select.order_and_limit = parse_order_and_limit(tokens);
  return select;
}

void parse_with(TokenStream& tokens, ast::Query& query) {
  if (tokens.sees("RECURSIVE") && !tokens.sees("AS", 1))
    fail_at(tokens.here(), "WITH cannot be RECURSIVE", "declare a stream, and feed it back through DELAY");
  do {
    ast::Query::Cte& cte = query.with.emplace_back();
    cte.name = tokens.name("a name for the query");
    if (tokens.sees("(")) cte.columns = parse_column_names(tokens);
    tokens.expect("AS");
    if (!tokens.accept("MATERIALIZED")) tokens.accept("NOT MATERIALIZED");
    tokens.expect("(");
    cte.query = parse_rest_of_subquery(tokens);
  } while (tokens.accept(","));
}

ast::Delay parse_rest_of_delay(TokenStream& tokens) {
  const TokenStream::Nested nested(tokens);
  auto rows = std::make_shared<const ast::Source>(parse_source(tokens));
  tokens.expect(",");
  ast::Delay delay{std::move(rows), parse_expression(tokens)};
  tokens.expect(")");
  return delay;
}

void refuse_ordered_union(const TokenStream& tokens, const ast::Query& query) {
  const auto refuse = [](const Location& where) {
    fail_at(where, "ORDER BY and LIMIT belong to one SELECT",
            "put them inside parentheses with it, or select from the union as a subquery");
  };
  if (tokens.sees_any({"ORDER BY", "LIMIT"})) refuse(tokens.here());
  for (const ast::Query::Branch& branch : query.branches) {
    const auto* select = std::get_if<ast::Select>(&branch.rows);
    if (select != nullptr && select->order_and_limit && query.branches.size() > 1)
      refuse(select->order_and_limit->where);
  }
}

}  // namespace

std::shared_ptr<const ast::Query> parse_rest_of_subquery(TokenStream& tokens) {
  auto query = std::make_shared<const ast::Query>(parse_query(tokens));
  tokens.expect(")");
  return query;
}

std::optional<ast::Name> parse_alias(TokenStream& tokens) {
  if (tokens.accept("AS") || (tokens.sees_name() && !sees_clause(tokens))) return tokens.name("a name");
  return std::nullopt;
}

ast::Source parse_source(TokenStream& tokens) {
  ast::Source source;
  const Location start = tokens.here();
  if (tokens.accept("(")) {
    source.rows = parse_rest_of_subquery(tokens);
  } else if (tokens.accept("DELAY (")) {
    source.rows = parse_rest_of_delay(tokens);
  } else if (tokens.accept("TICKS (")) {
    source.rows = ast::Ticks{tokens.rest_of_list([&] { return parse_expression(tokens); })};
  } else if (tokens.accept("CHANGES (")) {
    source.rows = ast::Changes{tokens.path("a table")};
    tokens.expect(")");
  } else {
    if (tokens.sees("UNNEST ("))
      fail_at(start, "UNNEST follows the stream that has the list", "write FROM S, UNNEST(list) AS t(x)");
    source.rows = tokens.path("a stream");
  }
  source.where = tokens.since(start);
  source.alias = parse_alias(tokens);
  const Location where = tokens.here();
  if (!tokens.accept("MATCH_RECOGNIZE")) return source;
  auto matches =
      std::make_shared<const ast::MatchRecognize>(parse_match_recognize(tokens, std::move(source)));
  return {std::move(matches), parse_alias(tokens), where};
}

ast::Query parse_query(TokenStream& tokens) {
  const TokenStream::Nested nested(tokens);
  ast::Query query;
  if (tokens.accept("WITH")) parse_with(tokens, query);
  do {
    ast::Query::Branch branch{.rows = {}, .where = tokens.here()};
    branch.by_name = !query.branches.empty() && tokens.accept("BY NAME");
    if (branch.by_name) branch.where = tokens.here();
    if (tokens.accept("(")) {
      branch.rows = parse_rest_of_subquery(tokens);
    } else {
      branch.rows = parse_select(tokens);
    }
    query.branches.push_back(std::move(branch));
    tokens.refuse({"EXCEPT", "INTERSECT"});
  } while (tokens.accept("UNION ALL"));
  if (tokens.sees("UNION"))
    fail_at(tokens.here(), "streams are united with UNION ALL, which keeps every row");
  refuse_ordered_union(tokens, query);
  if (tokens.accept("EXPIRE AFTER")) query.expire_after = parse_arithmetic(tokens);
  return query;
}

}  // namespace weir::syntax

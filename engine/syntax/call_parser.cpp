#include "syntax/call_parser.hpp"

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/literal_parser.hpp"

namespace weir::syntax {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

ast::Window::Frame parse_frame(TokenStream& tokens) {
  ast::Window::Frame frame{.is_by_rows = equal_ignoring_case(tokens.take().text, "ROWS")};
  const auto rest_of_distance = [&] {
    const Location where = tokens.here();
    std::optional<Expression> distance;
    if (!tokens.sees("UNBOUNDED")) distance = parse_arithmetic(tokens);
    if (!distance || tokens.sees("FOLLOWING"))
      fail_at(where, "a frame takes later rows only as BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
              "lead(x, n) gives a value of a later row");
    tokens.expect("PRECEDING");
    return distance;
  };
  const bool has_end = tokens.accept("BETWEEN");
  const Location start = tokens.here();
  if (tokens.accept("CURRENT ROW")) {
    frame.start = literal(start, frame.is_by_rows ? Type::Int : Type::Interval, std::int64_t{0});
  } else if (!tokens.accept("UNBOUNDED PRECEDING")) {
    frame.start = rest_of_distance();
  }
  if (!has_end) return frame;
  tokens.expect("AND");
  frame.is_whole = !frame.start && tokens.accept("UNBOUNDED FOLLOWING");
  if (!frame.is_whole && !tokens.accept("CURRENT ROW")) frame.end = rest_of_distance();
  return frame;
}

class CallParser {
 public:
  explicit CallParser(TokenStream& tokens)
      : tokens_(tokens), start_(tokens.here()), name_(lower_case(tokens.take().text)) {}

  Expression call() {
    tokens_.expect("(");
    const bool is_distinct = !sees_lone_name() && tokens_.accept("DISTINCT");
    if (!tokens_.accept(")") && !(name_ == "count" && tokens_.accept("* )"))) arguments();
    const bool has_filter = tokens_.accept("FILTER (");
    if (has_filter) {
      tokens_.accept("WHERE");
      arguments_.push_back(parse_expression(tokens_));
      tokens_.expect(")");
    }
    Expression call = expression_node(tokens_, Kind::Call, start_, name_, std::move(arguments_));
    call.order = std::move(order_);
    call.is_distinct = is_distinct;
    call.has_filter = has_filter;
    call.ignores_nulls = ignores_nulls_;
    if (tokens_.accept("OVER")) {
      call.over = std::make_shared<ast::Window>(parse_window(tokens_));
      call.where = tokens_.since(start_);
    }
    return call;
  }

 private:
  bool sees_lone_name() const { return tokens_.sees(")", 1) || tokens_.sees(",", 1); }

  void arguments() {
    if (!keyword_arguments()) {
      do {
        arguments_.push_back(argument());
      } while (tokens_.accept(",") && !tokens_.sees(")"));
      if (arguments_.size() == 1) rest_of_keyword_arguments();
    }
    if (tokens_.accept("ORDER BY")) {
      do {
        arguments_.push_back(parse_expression(tokens_));
        order_.push_back(parse_sort_order(tokens_));
      } while (tokens_.accept(","));
    }
    ignores_nulls_ = !tokens_.accept("RESPECT NULLS") && tokens_.accept("IGNORE NULLS");
    if (!tokens_.accept(")")) tokens_.fail_expected("',' or ')'");
  }

  Expression argument() {
    const Location start = tokens_.here();
    const bool names_parameters = tokens_.sees_name(1) && (tokens_.sees(":", 2) || tokens_.sees(",", 2));
    if (tokens_.sees("LAMBDA") && names_parameters)
      fail_unsupported(start, "a lambda", "UNNEST the list, or use the functions on lists");
    if (tokens_.is_in_pattern() && name_ == "count" && tokens_.sees_name() && tokens_.sees(". *", 1)) {
      const Expression variable{.kind = Kind::Column, .where = start, .name = tokens_.take().text};
      tokens_.expect(". *");
      return expression_node(tokens_, Kind::Operator, start, "rows of", {variable});
    }
    std::vector<Expression> parts{parse_expression(tokens_)};
    if (tokens_.accept("ROWS"))
      return expression_node(tokens_, Kind::Operator, start, "n rows", std::move(parts));
    if (!tokens_.accept("OF")) return std::move(parts.front());
    parts.push_back(parse_expression(tokens_));
    return expression_node(tokens_, Kind::Operator, start, "n of", std::move(parts));
  }

  // Parses SQL's keyword forms that show at the first argument: `extract(hour FROM t)` and `trim(LEADING '0'
  // FROM s)`. Returns false for any other call.
  bool keyword_arguments() {
    if (name_ == "extract" && tokens_.sees("FROM", 1)) {
      name_ = "date_part";
      const Location where = tokens_.here();
      arguments_.push_back(literal(where, Type::String, tokens_.take().text));
    } else if (name_ == "trim" && tokens_.sees_any({"BOTH", "LEADING", "TRAILING"}) &&
               (!tokens_.sees(Token::Kind::Symbol, 1) || tokens_.sees("(", 1))) {
      name_ = tokens_.sees("BOTH") ? "trim" : tokens_.sees("LEADING") ? "ltrim" : "rtrim";
      tokens_.take();
      if (!tokens_.sees("FROM")) arguments_.push_back(parse_expression(tokens_));
    } else {
      return false;
    }
    tokens_.expect("FROM");
    arguments_.insert(name_ == "date_part" ? arguments_.end() : arguments_.begin(),
                      parse_expression(tokens_));
    return true;
  }

  // Parses the keyword forms that show only after the first argument: `substring(s FROM 2 FOR 3)`, `trim('0'
  // FROM s)` and `position('a' IN s)`.
  void rest_of_keyword_arguments() {
    const bool is_in_parentheses =
        arguments_.front().is_operator("in") && arguments_.front().arguments.size() == 2;
    if (name_ == "position" && (is_in_parentheses || arguments_.front().is_operator("contains"))) {
      name_ = "strpos";
      arguments_ = Expression(std::move(arguments_.front())).arguments;
      if (is_in_parentheses) std::swap(arguments_[0], arguments_[1]);
    } else if (name_ == "trim" && tokens_.accept("FROM")) {
      arguments_.insert(arguments_.begin(), parse_expression(tokens_));
    } else if (name_ == "substring" && tokens_.sees_any({"FROM", "FOR"})) {
      arguments_.push_back(tokens_.accept("FROM") ? parse_expression(tokens_)
                                                  : literal(start_, Type::Int, std::int64_t{1}));
      if (tokens_.accept("FOR")) arguments_.push_back(parse_expression(tokens_));
    }
  }

  TokenStream& tokens_;
  Location start_;
  std::string name_;
  std::vector<Expression> arguments_;
  std::vector<SortOrder> order_;
  bool ignores_nulls_ = false;
};

}  // namespace

Expression parse_call(TokenStream& tokens) { return CallParser(tokens).call(); }

ast::Window parse_window(TokenStream& tokens) {
  const Location start = tokens.here();
  if (!tokens.accept("(")) return {start, tokens.name("a window's name or '('")};
  ast::Window window;
  if (tokens.sees_name() && !tokens.sees_any({"PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS"}))
    window.base = tokens.name("a window's name");
  if (tokens.accept("PARTITION BY")) {
    do {
      window.partition.push_back(parse_expression(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.accept("ORDER BY")) {
    do {
      window.orders.push_back(parse_expression(tokens));
      window.directions.push_back(parse_sort_order(tokens));
    } while (tokens.accept(","));
  }
  tokens.refuse({"GROUPS"});
  if (tokens.sees_any({"ROWS", "RANGE"})) window.frame = parse_frame(tokens);
  tokens.refuse({"EXCLUDE"});
  tokens.expect(")");
  window.where = tokens.since(start);
  return window;
}

SortOrder parse_sort_order(TokenStream& tokens) {
  const bool is_descending = !tokens.accept("ASC") && tokens.accept("DESC");
  return {is_descending, !tokens.accept("NULLS LAST") && tokens.accept("NULLS FIRST")};
}

}  // namespace weir::syntax

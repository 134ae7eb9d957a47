#include "syntax/expression_parser.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/call_parser.hpp"
#include "syntax/literal_parser.hpp"
#include "syntax/query_parser.hpp"
#include "syntax/type_parser.hpp"

namespace weir::syntax {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

template <class... Expressions>
std::vector<Expression> list_of(Expressions... expressions) {
  std::vector<Expression> list;
  (list.push_back(std::move(expressions)), ...);
  return list;
}

std::string function_for(const std::string& symbol) {
  if (symbol.starts_with("->")) return symbol == "->" ? "json_extract" : "json_extract_string";
  return symbol.ends_with('~') ? "regexp_full_match" : symbol;
}

// A recursive descent parser, with a function for each level of precedence, loosest first.
class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  Expression expression() {
    const TokenStream::Nested nested(tokens_);
    return logical_chain("or", [&] { return logical_chain("and", [&] { return negation(); }); });
  }

  Expression arithmetic() {
    const Location start = tokens_.here();
    Expression left = sum();
    while (tokens_.sees_any({"||", "&", "|", "<<", ">>", "~", "!~", "->", "->>"})) {
      const std::string symbol = tokens_.take().text;
      Expression right = sum();
      left = operation(start, function_for(symbol), std::move(left), std::move(right));
      if (symbol == "!~") left = operation(start, "not", std::move(left));
    }
    return left;
  }

 private:
  Expression node(Kind kind, const Location& start, std::string name,
                  std::vector<Expression> arguments) const {
    return expression_node(tokens_, kind, start, std::move(name), std::move(arguments));
  }

  template <class... Operands>
  Expression operation(const Location& start, std::string name, Operands... operands) const {
    return node(Kind::Operator, start, std::move(name), list_of(std::move(operands)...));
  }

  template <class Parse>
  Expression logical_chain(const std::string& word, Parse parse_operand) {
    const Location start = tokens_.here();
    std::vector<Expression> operands = list_of(parse_operand());
    while (tokens_.accept(word)) operands.push_back(parse_operand());
    if (operands.size() == 1) return std::move(operands.front());
    return node(Kind::Operator, start, word, std::move(operands));
  }

  template <class Parse>
  Expression chain(std::initializer_list<std::string_view> symbols, Parse parse_operand) {
    const Location start = tokens_.here();
    Expression left = parse_operand();
    while (tokens_.sees_any(symbols)) {
      std::string symbol = tokens_.take().text;
      Expression right = parse_operand();
      left = operation(start, std::move(symbol), std::move(left), std::move(right));
    }
    return left;
  }

  Expression negation() {
    const Location start = tokens_.here();
    if (!tokens_.accept("NOT")) return test();
    const TokenStream::Nested nested(tokens_);
    return operation(start, "not", negation());
  }

  Expression test() {
    const Location start = tokens_.here();
    Expression tested = comparison();
    while (tokens_.accept("IS")) {
      bool negated = tokens_.accept("NOT");
      if (tokens_.accept("NULL")) {
        tested = operation(start, "is null", std::move(tested));
      } else {
        if (!tokens_.sees_any({"TRUE", "FALSE"})) {
          if (!tokens_.accept("DISTINCT FROM")) tokens_.fail_expected("NULL, TRUE, FALSE or DISTINCT FROM");
          negated = !negated;
        }
        Expression other = comparison();
        tested = operation(start, "is not distinct from", std::move(tested), std::move(other));
      }
      if (negated) tested = operation(start, "not", std::move(tested));
    }
    return tested;
  }

  Expression comparison() {
    const Location start = tokens_.here();
    Expression left = membership();
    if (!tokens_.sees_any({"=", "==", "<>", "!=", "<", "<=", ">", ">="})) return left;
    std::string symbol = tokens_.take().text;
    if (symbol == "==") symbol.pop_back();
    if (symbol == "!=") symbol = std::string("<>");
    Expression right = membership();
    return operation(start, std::move(symbol), std::move(left), std::move(right));
  }

  bool sees_after_not(std::initializer_list<std::string_view> phrases) const {
    const std::size_t ahead = tokens_.sees("NOT") ? 1 : 0;
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return tokens_.sees(phrase, ahead); });
  }

  Expression membership() {
    const Location start = tokens_.here();
    Expression value = arithmetic();
    if (!sees_after_not({"IN", "BETWEEN", "LIKE", "ILIKE", "SIMILAR TO"})) return value;
    const bool negated = tokens_.accept("NOT");
    std::vector<Expression> operands = list_of(std::move(value));
    if ((tokens_.sees("IN ( SELECT") || tokens_.sees("IN ( WITH")) && tokens_.accept("IN (")) {
      value = rest_of_subquery(start, "in query", std::move(operands));
    } else {
      const std::string name = rest_of_membership(operands);
      value = node(Kind::Operator, start, name, std::move(operands));
    }
    return negated ? operation(start, "not", std::move(value)) : std::move(value);
  }

  Expression rest_of_subquery(const Location& start, std::string name, std::vector<Expression> operands) {
    std::shared_ptr<const ast::Query> query = parse_rest_of_subquery(tokens_);
    Expression test = node(Kind::Operator, start, std::move(name), std::move(operands));
    test.query = std::move(query);
    return test;
  }

  /// Appends the operands after IN, BETWEEN, LIKE and the like, and returns the operator's name.
  std::string rest_of_membership(std::vector<Expression>& operands) {
    if (tokens_.accept("IN (")) {
      std::ranges::move(arguments(), std::back_inserter(operands));
      return "in";
    }
    const std::string word = tokens_.accept("SIMILAR TO") ? "" : lower_case(tokens_.take().text);
    operands.insert(word == "in" ? operands.begin() : operands.end(), arithmetic());
    if (word == "in") return "contains";
    if (word.empty()) return "regexp_full_match";
    if (word == "between") tokens_.expect("AND");
    if (word == "between" || tokens_.accept("ESCAPE")) operands.push_back(arithmetic());
    return word == "between" ? word : word + "_escape";
  }

  Expression sum() {
    const auto power = [&] { return chain({"^", "**"}, [&] { return zoned_term(); }); };
    return chain({"+", "-"}, [&] { return chain({"*", "/", "//", "%"}, power); });
  }

  Expression zoned_term() {
    const Location start = tokens_.here();
    Expression time = signed_term();
    while (tokens_.accept("AT TIME ZONE")) {
      Expression zone = signed_term();
      time = operation(start, "timezone", std::move(zone), std::move(time));
    }
    return time;
  }

  Expression signed_term() {
    const Location start = tokens_.here();
    const bool is_negative_number = tokens_.sees("-") && sees_number(tokens_, 1);
    if (!is_negative_number && tokens_.sees_any({"-", "+", "~"})) {
      const TokenStream::Nested nested(tokens_);
      std::string sign = tokens_.take().text;
      Expression operand = sign == "~" ? sum() : signed_term();
      return operation(start, std::move(sign), std::move(operand));
    }
    Expression term = primary();
    while (true) {
      if (tokens_.accept("::")) {
        term = cast_to(Kind::Cast, start, std::move(term));
      } else if (tokens_.accept("[")) {
        term = rest_of_subscript(start, std::move(term));
      } else if (tokens_.accept(".")) {
        std::string member = tokens_.name("a member of the tuple").text;
        term = node(Kind::Member, start, std::move(member), list_of(std::move(term)));
      } else {
        return term;
      }
    }
  }

  Expression rest_of_subscript(const Location& start, Expression list) {
    const auto bound = [&](std::string_view if_before, std::int64_t by_default) {
      return tokens_.sees(if_before) ? literal(tokens_.here(), Type::Int, by_default) : expression();
    };
    std::vector<Expression> parts = list_of(std::move(list));
    parts.push_back(bound(":", 1));
    const Kind kind = tokens_.accept(":") ? Kind::Slice : Kind::Element;
    if (kind == Kind::Slice) parts.push_back(bound("]", -1));
    tokens_.expect("]");
    return node(kind, start, "", std::move(parts));
  }

  Expression cast_to(Kind kind, const Location& start, Expression value) {
    auto type = std::make_shared<const ast::TypeForm>(parse_type(tokens_));
    Expression cast = node(kind, start, "", list_of(std::move(value)));
    cast.cast_to = std::move(type);
    return cast;
  }

  Expression tuple(const Location& start, std::vector<Expression> members,
                   std::vector<std::string> names) const {
    names.resize(members.size());
    Expression result = node(Kind::Tuple, start, "", std::move(members));
    result.qualifier = std::move(names);
    return result;
  }

  // `{'a': 1, b: 2}` and `struct_pack(a := 1)`
  Expression rest_of_named_tuple(const Location& start, std::string_view after_name,
                                 const std::string& closing) {
    std::vector<std::string> names;
    std::vector<Expression> members = tokens_.rest_of_list(
        [&] {
          const ast::Name name =
              tokens_.sees(Token::Kind::String) ? tokens_.string("") : tokens_.name("a member's name");
          if (name.text.empty()) fail_at(name.where, "a name cannot be empty");
          names.push_back(name.text);
          tokens_.expect(after_name);
          return expression();
        },
        closing);
    return tuple(start, std::move(members), std::move(names));
  }

  Expression rest_of_list(const Location& start, const std::string& closing) {
    std::vector<Expression> elements;
    if (!tokens_.accept(closing)) elements = tokens_.rest_of_list([&] { return expression(); }, closing);
    return node(Kind::List, start, "", std::move(elements));
  }

  // `BLOB 'ab'`
  Expression typed_text() {
    const Location start = tokens_.here();
    auto type = std::make_shared<const ast::TypeForm>(parse_type(tokens_));
    Expression cast = node(Kind::Cast, start, "", list_of(*parse_literal(tokens_)));
    cast.cast_to = std::move(type);
    return cast;
  }

  Expression primary() {
    if (auto constant = parse_literal(tokens_)) return std::move(*constant);
    const Location start = tokens_.here();
    if (tokens_.sees("INTERVAL") && sees_amount(1)) return interval_of_amount();
    if (tokens_.sees(Token::Kind::Parameter)) {
      return with_unit(start, node(Kind::Parameter, start, tokens_.take().text, {}));
    }
    if (tokens_.accept("(")) {
      Expression inner = expression();
      if (!tokens_.accept(",")) {
        tokens_.expect(")");
        return with_unit(start, std::move(inner));
      }
      std::vector<Expression> members = arguments();
      members.insert(members.begin(), std::move(inner));
      return tuple(start, std::move(members), {});
    }
    if (tokens_.accept("ROW (")) return tuple(start, arguments(), {});
    if (tokens_.accept("{")) return rest_of_named_tuple(start, ":", "}");
    if (tokens_.accept("STRUCT_PACK (")) return rest_of_named_tuple(start, ": =", ")");
    if (tokens_.accept("[") || tokens_.accept("ARRAY [")) return rest_of_list(start, "]");
    if (tokens_.accept("LIST_VALUE (")) return rest_of_list(start, ")");
    if (tokens_.sees_any({"DECIMAL", "NUMERIC", "BLOB", "JSON"}) && tokens_.sees(Token::Kind::String, 1))
      return typed_text();
    if (tokens_.accept("CASE")) return rest_of_case(start);
    if (tokens_.accept("CAST (")) return rest_of_cast(Kind::Cast, start);
    if (tokens_.accept("TRY_CAST (")) return rest_of_cast(Kind::TryCast, start);
    if (tokens_.sees("EXISTS ( SELECT") && tokens_.accept("EXISTS ("))
      return rest_of_subquery(start, "exists", {});
    if (tokens_.sees("SELECT")) fail_at(start, "a subquery can stand only in FROM, or after IN or EXISTS");
    if (tokens_.sees_any({"FROM", "WHERE", "GROUP BY", "AND", "OR", "AS", "WHEN", "THEN", "ELSE", "UNION"})) {
      tokens_.fail_expected("an expression");
    }
    if (sees_running_or_final()) {
      std::string keyword = lower_case(tokens_.take().text);
      return operation(start, std::move(keyword), parse_call(tokens_));
    }
    if (tokens_.sees(Token::Kind::Word) && tokens_.sees("(", 1)) return parse_call(tokens_);
    ast::Path path = tokens_.path("an expression");
    Expression column = node(Kind::Column, start, path.parts.back(), {});
    path.parts.pop_back();
    column.qualifier = std::move(path.parts);
    return column;
  }

  // Whether RUNNING or FINAL is next as a keyword, as in `FINAL sum(x)`, and not as a column, as in `final IN
  // (1, 2)`.
  bool sees_running_or_final() const {
    const auto is_next_word = [&](std::string_view word) { return tokens_.sees(word, 1); };
    return tokens_.is_in_pattern() && tokens_.sees_any({"RUNNING", "FINAL"}) &&
           tokens_.sees(Token::Kind::Word, 1) && tokens_.sees("(", 2) &&
           std::ranges::none_of(
               std::array{"AND", "OR", "IN", "BETWEEN", "LIKE", "ILIKE", "WHEN", "THEN", "ELSE"},
               is_next_word);
  }

  bool sees_amount(std::size_t ahead) const {
    return sees_number(tokens_, ahead) || tokens_.sees(Token::Kind::Parameter, ahead) ||
           tokens_.sees("(", ahead);
  }

  Expression interval_of_amount() {
    const Location start = tokens_.here();
    tokens_.expect("INTERVAL");
    Expression interval = primary();
    const bool has_unit =
        (interval.arguments.empty() ? interval : interval.arguments.back()).type == Type::Interval;
    if (!has_unit) tokens_.fail_expected("a unit such as SECONDS");
    interval.where = tokens_.since(start);
    return interval;
  }

  // `$n SECONDS` and `(a + b) SECONDS`
  Expression with_unit(const Location& start, Expression amount) {
    auto unit = parse_unit(tokens_);
    return unit ? operation(start, "*", std::move(amount), std::move(*unit)) : std::move(amount);
  }

  Expression rest_of_case(const Location& start) {
    std::vector<Expression> parts;
    const Kind kind = tokens_.sees("WHEN") ? Kind::Case : Kind::CaseOf;
    if (kind == Kind::CaseOf) parts.push_back(expression());
    tokens_.expect("WHEN");
    do {
      parts.push_back(expression());
      tokens_.expect("THEN");
      parts.push_back(expression());
    } while (tokens_.accept("WHEN"));
    parts.push_back(tokens_.accept("ELSE") ? expression() : literal(tokens_.here(), Type::Null, {}));
    tokens_.expect("END");
    return node(kind, start, "", std::move(parts));
  }

  Expression rest_of_cast(Kind kind, const Location& start) {
    Expression value = expression();
    tokens_.expect("AS");
    Expression cast = cast_to(kind, start, std::move(value));
    tokens_.expect(")");
    cast.where = tokens_.since(start);
    return cast;
  }

  std::vector<Expression> arguments() {
    return tokens_.rest_of_list([&] { return expression(); });
  }

  TokenStream& tokens_;
};

}  // namespace

Expression parse_expression(TokenStream& tokens) { return ExpressionParser(tokens).expression(); }
Expression parse_arithmetic(TokenStream& tokens) { return ExpressionParser(tokens).arithmetic(); }

Expression expression_node(const TokenStream& tokens, Kind kind, const Location& start, std::string name,
                           std::vector<Expression> arguments) {
  int depth = 1;
  for (const Expression& argument : arguments) depth = std::max(depth, argument.depth + 1);
  if (depth > kMaxParsedDepth)
    fail_at(tokens.here(),
            fmt::format("this expression is too deep: the limit is {} levels", kMaxParsedDepth));
  return {.kind = kind,
          .where = tokens.since(start),
          .name = std::move(name),
          .arguments = std::move(arguments),
          .depth = depth};
}

}  // namespace weir::syntax

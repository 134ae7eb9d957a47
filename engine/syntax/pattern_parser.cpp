#include "syntax/pattern_parser.hpp"

#include <utility>

#include "base/diagnostics.hpp"
#include "syntax/call_parser.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/literal_parser.hpp"

namespace weir::syntax {
namespace {

using ast::MatchRecognize;
using ast::Pattern;

Pattern parse_choice(TokenStream& tokens);

// The lexer takes the end anchor `$` for a parameter with no name, and makes it an Invalid token.
bool sees_dollar(const TokenStream& tokens) {
  return tokens.sees(Token::Kind::Invalid) && tokens.here().text() == "$";
}

Pattern parse_primary(TokenStream& tokens) {
  const Location where = tokens.here();
  if (tokens.accept("PERMUTE ("))
    return {Pattern::Kind::Permutation, where, tokens.rest_of_list([&] { return parse_choice(tokens); })};
  if (tokens.accept("( )")) return {Pattern::Kind::Sequence, where};
  if (tokens.accept("(")) {
    Pattern group = parse_choice(tokens);
    tokens.expect(")");
    return group;
  }
  if (tokens.accept("{ -")) {
    Pattern exclusion{Pattern::Kind::Exclusion, where, {parse_choice(tokens)}};
    tokens.expect("- }");
    return exclusion;
  }
  if (tokens.accept("^")) return {Pattern::Kind::Start, where};
  if (!sees_dollar(tokens)) return {Pattern::Kind::Variable, where, {}, tokens.name("a variable").text};
  tokens.take();
  return {Pattern::Kind::End, where};
}

void parse_rest_of_bounds(TokenStream& tokens, Pattern& repetition) {
  if (!tokens.sees(",")) repetition.min = parse_arithmetic(tokens);
  if (!tokens.accept(",")) {
    repetition.max = repetition.min;
  } else if (!tokens.sees("}")) {
    repetition.max = parse_arithmetic(tokens);
  }
  tokens.expect("}");
}

Pattern parse_quantified(TokenStream& tokens) {
  const Location start = tokens.here();
  Pattern primary = parse_primary(tokens);
  if (!tokens.sees_any({"*", "+", "?", "{"}) || tokens.sees("{ -")) return primary;
  Pattern repetition{Pattern::Kind::Repetition, start};
  repetition.parts.push_back(std::move(primary));
  const ast::Expression one = literal(tokens.here(), Type::Int, std::int64_t{1});
  const std::string quantifier = tokens.take().text;
  if (quantifier == "+") repetition.min = one;
  if (quantifier == "?") repetition.max = one;
  if (quantifier == "{") parse_rest_of_bounds(tokens, repetition);
  repetition.is_reluctant = tokens.accept("?");
  repetition.where = tokens.since(start);
  return repetition;
}

Pattern parse_choice(TokenStream& tokens) {
  const TokenStream::Nested nested(tokens);
  Pattern choice{Pattern::Kind::Choice, tokens.here()};
  do {
    Pattern& sequence = choice.parts.emplace_back(Pattern::Kind::Sequence, tokens.here());
    do {
      sequence.parts.push_back(parse_quantified(tokens));
    } while (tokens.sees_name() || tokens.sees_any({"(", "{ -", "^"}) || sees_dollar(tokens));
  } while (tokens.accept("|"));
  choice.where = tokens.since(choice.where);
  return choice;
}

ast::Expression parse_pattern_expression(TokenStream& tokens) {
  const TokenStream::InPattern in_pattern(tokens);
  return parse_expression(tokens);
}

void parse_measures(TokenStream& tokens, MatchRecognize& clause) {
  do {
    ast::Expression value = parse_pattern_expression(tokens);
    tokens.expect("AS");
    clause.measures.push_back({tokens.name("a name for the measure"), std::move(value)});
  } while (tokens.accept(","));
}

MatchRecognize::Output parse_output(TokenStream& tokens) {
  using enum MatchRecognize::Output;
  if (tokens.accept("ONE ROW PER MATCH") || !tokens.accept("ALL ROWS PER MATCH")) return OneRow;
  if (tokens.accept("OMIT EMPTY MATCHES")) return AllRowsButEmpty;
  if (tokens.accept("WITH UNMATCHED ROWS")) return AllRowsAndUnmatched;
  tokens.accept("SHOW EMPTY MATCHES");
  return AllRows;
}

void parse_skip(TokenStream& tokens, MatchRecognize& clause) {
  using enum MatchRecognize::Skip;
  if (tokens.accept("PAST LAST ROW")) return;
  if (!tokens.accept("TO")) tokens.fail_expected("PAST LAST ROW, or TO");
  clause.skip = ToNextRow;
  if (tokens.accept("NEXT ROW")) return;
  const bool has_end = tokens.sees_any({"FIRST", "LAST"}) && !tokens.sees("PATTERN (", 1);
  clause.skip = has_end && tokens.sees("FIRST") ? ToFirst : ToLast;
  if (has_end) tokens.take();
  clause.skip_target = tokens.name("a variable");
}

void parse_subsets(TokenStream& tokens, MatchRecognize& clause) {
  do {
    ast::Name name = tokens.name("a name for the subset");
    tokens.expect("= (");
    clause.subsets.push_back(
        {std::move(name), tokens.rest_of_list([&] { return tokens.name("a variable"); })});
  } while (tokens.accept(","));
}

void parse_definitions(TokenStream& tokens, MatchRecognize& clause) {
  do {
    ast::Name variable = tokens.name("a variable");
    tokens.expect("AS");
    clause.definitions.push_back({std::move(variable), parse_pattern_expression(tokens)});
  } while (tokens.accept(","));
}

}  // namespace

MatchRecognize parse_match_recognize(TokenStream& tokens, ast::Source rows) {
  MatchRecognize clause{std::move(rows)};
  tokens.expect("(");
  for (bool has_more = tokens.accept("PARTITION BY"); has_more; has_more = tokens.accept(","))
    clause.partition.push_back(parse_expression(tokens));
  if (tokens.accept("ORDER BY")) {
    clause.order = parse_expression(tokens);
    const Location where = tokens.here();
    if (parse_sort_order(tokens).is_descending || tokens.sees(","))
      fail_at(where, "a pattern's rows are in time order, with ties in their order of arrival",
              "order by the time alone, or leave ORDER BY out");
  }
  if (tokens.accept("MEASURES")) parse_measures(tokens, clause);
  clause.output = parse_output(tokens);
  if (tokens.accept("AFTER MATCH SKIP")) parse_skip(tokens, clause);
  if (!tokens.accept("PATTERN"))
    tokens.fail_expected(
        "MEASURES, ONE ROW or ALL ROWS PER MATCH, AFTER MATCH SKIP or PATTERN, in that order",
        {"MEASURES", "PATTERN"});
  tokens.expect("(");
  clause.pattern = parse_choice(tokens);
  tokens.expect(")");
  if (tokens.accept("WITHIN")) clause.within = parse_arithmetic(tokens);
  if (tokens.accept("SUBSET")) parse_subsets(tokens, clause);
  if (tokens.accept("DEFINE")) parse_definitions(tokens, clause);
  if (tokens.sees("WITHIN")) fail_at(tokens.here(), "WITHIN stands straight after the PATTERN");
  tokens.expect(")");
  return clause;
}

}  // namespace weir::syntax

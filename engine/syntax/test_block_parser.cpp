#include "syntax/test_block_parser.hpp"

#include "syntax/expression_parser.hpp"

namespace weir::syntax {
namespace {

using Action = ast::TestStep::Action;

ast::TestRow parse_row(TokenStream& tokens) {
  const Location start = tokens.here();
  tokens.expect("(");
  std::vector<ast::Expression> values = tokens.rest_of_list([&] { return parse_expression(tokens); });
  return {tokens.since(start), std::move(values)};
}

void parse_rows(TokenStream& tokens, ast::TestStep& step) {
  step.stream = tokens.path("a stream or a table");
  if (step.action == Action::Expect && tokens.accept("EMPTY")) return;
  if (tokens.accept("(")) step.columns = tokens.rest_of_list([&] { return tokens.path("a column"); });
  if (!tokens.accept("VALUES"))
    tokens.fail_expected(step.action == Action::Send ? "VALUES" : "VALUES or EMPTY");
  do {
    step.rows.push_back(parse_row(tokens));
  } while (tokens.accept(",") && !tokens.sees(";"));
}

Action parse_action(TokenStream& tokens) {
  if (tokens.accept("SEND")) return Action::Send;
  if (tokens.accept("EXPECT")) return Action::Expect;
  if (tokens.accept("FINISH")) return Action::Finish;
  if (!tokens.accept("ADVANCE"))
    tokens.fail_expected("SEND, EXPECT, ADVANCE, FINISH or END",
                         {"SEND", "EXPECT", "ADVANCE", "FINISH", "END"});
  if (tokens.accept("BY")) return Action::AdvanceBy;
  if (!tokens.accept("TO")) tokens.fail_expected("TO or BY");
  return Action::AdvanceTo;
}

}  // namespace

std::vector<ast::TestStep> parse_test_steps(TokenStream& tokens) {
  std::vector<ast::TestStep> steps;
  while (!tokens.accept("END")) {
    const Location start = tokens.here();
    ast::TestStep& step = steps.emplace_back(start, parse_action(tokens));
    if (step.action == Action::Send || step.action == Action::Expect) {
      parse_rows(tokens, step);
    } else if (step.action != Action::Finish) {
      step.time = parse_expression(tokens);
    }
    if (!tokens.sees("END")) tokens.expect(";");
  }
  return steps;
}

}  // namespace weir::syntax

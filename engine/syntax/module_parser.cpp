#include "syntax/module_parser.hpp"

#include "base/text.hpp"
#include "syntax/expression_parser.hpp"
#include "syntax/query_parser.hpp"
#include "syntax/table_parser.hpp"
#include "syntax/test_block_parser.hpp"
#include "syntax/type_parser.hpp"

namespace weir::syntax {
namespace {

using Body = decltype(ast::Statement::body);

ast::CreateParameter parse_parameter(TokenStream& tokens) {
  ast::Name name = tokens.name("the parameter's name");
  ast::TypeForm type = parse_type(tokens);
  return {std::move(name), std::move(type),
          tokens.accept("=") ? std::optional(parse_expression(tokens)) : std::nullopt};
}

ast::CreateStream parse_stream(TokenStream& tokens, ast::StreamRole role) {
  ast::CreateStream stream{role, tokens.name("the stream's name")};
  const bool is_input = role == ast::StreamRole::Input;
  if (!tokens.sees("AS")) stream.schema = parse_schema(tokens);
  if (is_input && tokens.sees("AS")) fail_at(tokens.here(), "an input stream has a schema, not a query");
  if (!is_input && tokens.sees("TIME")) {
    fail_at(tokens.here(), "only an input stream has a TIME column; other rows keep the time that they had");
  }
  if (tokens.accept("TIME")) stream.time_column = tokens.path("a column");
  if (!is_input && tokens.accept("AS")) stream.query = parse_query(tokens);
  return stream;
}

ast::CreateFunction parse_function(TokenStream& tokens) {
  ast::CreateFunction function{tokens.name("the function's name"), {}, {}};
  function.name.text = lower_case(function.name.text);
  tokens.expect("(");
  if (!tokens.accept(")"))
    function.parameters = tokens.rest_of_list([&] { return tokens.name("a parameter"); });
  tokens.expect("AS");
  function.body = parse_expression(tokens);
  return function;
}

ast::CreateStream parse_interface_stream(TokenStream& tokens) {
  const bool is_input = tokens.accept("INPUT");
  if (!is_input && !tokens.accept("OUTPUT")) tokens.fail_expected("INPUT or OUTPUT", {"INPUT", "OUTPUT"});
  tokens.refuse({"TABLE"});
  tokens.expect("STREAM");
  ast::CreateStream stream{is_input ? ast::StreamRole::Input : ast::StreamRole::Output,
                           tokens.name("the stream's name")};
  stream.schema = parse_schema(tokens);
  return stream;
}

ast::CreateInterface parse_interface(TokenStream& tokens) {
  ast::Name name = tokens.name("the interface's name");
  tokens.expect("(");
  return {std::move(name), tokens.rest_of_list([&] { return parse_interface_stream(tokens); })};
}

ast::Implements parse_implements(TokenStream& tokens) {
  ast::Implements statement;
  do {
    statement.interfaces.push_back(tokens.name("an interface"));
  } while (tokens.accept(","));
  return statement;
}

Body parse_create(TokenStream& tokens) {
  if (tokens.accept("FUNCTION")) return parse_function(tokens);
  if (tokens.accept("INTERFACE")) return parse_interface(tokens);
  if (tokens.accept("PARAMETER")) return parse_parameter(tokens);
  if (tokens.accept("SCHEMA")) {
    ast::Name name = tokens.name("the schema's name");
    return ast::CreateSchema{std::move(name), parse_schema(tokens)};
  }
  const ast::StreamRole role = tokens.accept("INPUT")    ? ast::StreamRole::Input
                               : tokens.accept("OUTPUT") ? ast::StreamRole::Output
                                                         : ast::StreamRole::Local;
  if (role == ast::StreamRole::Output && tokens.sees("TABLE"))
    fail_at(tokens.here(), "a table is not an output",
            "to share it, declare it in the loading module and bind it to an INPUT TABLE");
  if (tokens.accept("TABLE")) return parse_table(tokens, role == ast::StreamRole::Input);
  if (tokens.accept("STREAM")) return parse_stream(tokens, role);
  tokens.fail_expected(
      role == ast::StreamRole::Local
          ? "[INPUT | OUTPUT] STREAM, TABLE, SCHEMA, PARAMETER, FUNCTION or INTERFACE"
          : "STREAM",
      {"INPUT", "OUTPUT", "STREAM", "TABLE", "SCHEMA", "PARAMETER", "FUNCTION", "INTERFACE"});
}

ast::Insert parse_insert(TokenStream& tokens) {
  using Action = ast::OnConflict::Action;
  ast::Insert insert;
  insert.on_conflict.action = tokens.accept("OR REPLACE")  ? Action::Update
                              : tokens.accept("OR IGNORE") ? Action::Ignore
                                                           : Action::Fail;
  tokens.expect("INTO");
  const ast::Path target = tokens.path("a stream or a table");
  insert.target = {target, tokens.accept("AS") ? std::optional(tokens.name("a name")) : std::nullopt,
                   target.where};
  if (tokens.sees("(") && !tokens.sees("( SELECT") && !(tokens.sees("( WITH") && tokens.sees_name(2)) &&
      !tokens.sees("( (")) {
    insert.columns = parse_column_names(tokens);
  } else if (!tokens.accept("BY POSITION")) {
    insert.by_name = tokens.accept("BY NAME");
  }
  insert.query = parse_query(tokens);
  if (insert.on_conflict.action == Action::Fail && tokens.accept("ON CONFLICT"))
    parse_on_conflict(tokens, insert.on_conflict);
  tokens.refuse({"RETURNING"});
  return insert;
}

// A list may end in a comma before the next part of the LOAD.
bool accept_comma_before_item(TokenStream& tokens) { return tokens.accept(",") && tokens.sees("=", 1); }

void parse_bindings(TokenStream& tokens, std::vector<ast::Binding>& bindings) {
  do {
    ast::Name port = tokens.name("a stream of the module");
    tokens.expect("=");
    if (tokens.sees(Token::Kind::String)) {
      ast::Name uri = tokens.string("a URI");
      bindings.push_back({std::move(port), ast::Uri{std::move(uri.text), uri.where}});
    } else {
      bindings.push_back({std::move(port), tokens.path("a stream, or a URI in single quotes")});
    }
  } while (accept_comma_before_item(tokens));
}

void parse_arguments(TokenStream& tokens, std::vector<ast::Argument>& arguments) {
  do {
    ast::Name name = tokens.name("a parameter of the module");
    tokens.expect("=");
    arguments.push_back({std::move(name), parse_expression(tokens)});
  } while (accept_comma_before_item(tokens));
}

ast::LoadModule parse_load(TokenStream& tokens) {
  tokens.expect("MODULE");
  ast::LoadModule load{tokens.string("the module's file")};
  tokens.expect("AS");
  load.instance = tokens.name("a name for the instance");
  while (true) {
    if (tokens.accept("INPUT")) {
      parse_bindings(tokens, load.inputs);
    } else if (tokens.accept("OUTPUT")) {
      parse_bindings(tokens, load.outputs);
    } else if (tokens.accept("PARAMETERS")) {
      parse_arguments(tokens, load.parameters);
    } else {
      return load;
    }
  }
}

ast::Test parse_test(TokenStream& tokens) {
  ast::Test test{tokens.string("the test's name")};
  if (tokens.accept("OF")) test.module = tokens.string("the module's file");
  if (tokens.accept("PARAMETERS")) parse_arguments(tokens, test.parameters);
  tokens.expect("BEGIN");
  test.steps = parse_test_steps(tokens);
  return test;
}

Body parse_body(TokenStream& tokens) {
  if (tokens.accept("TEST")) return parse_test(tokens);
  if (tokens.accept("UPDATE")) return parse_update(tokens);
  if (tokens.accept("DELETE")) return parse_delete(tokens);
  if (tokens.accept("IMPORT")) return ast::Import{tokens.string("a file")};
  if (tokens.accept("IMPLEMENTS")) return parse_implements(tokens);
  if (tokens.accept("CREATE")) return parse_create(tokens);
  if (tokens.accept("INSERT")) return parse_insert(tokens);
  if (tokens.accept("LOAD")) return parse_load(tokens);
  if (tokens.sees_any({"SELECT", "WITH"})) {
    fail_at(tokens.here(), "a query needs a stream to go to", "put CREATE OUTPUT STREAM Name AS before it");
  }
  tokens.fail_expected("CREATE, INSERT, UPDATE, DELETE, LOAD, IMPORT, IMPLEMENTS or TEST",
                       {"CREATE", "INSERT", "UPDATE", "DELETE", "LOAD", "IMPORT", "IMPLEMENTS", "TEST"});
}

ast::Statement parse_statement(TokenStream& tokens) {
  const Location start = tokens.here();
  Body body = parse_body(tokens);
  if (!tokens.accept(";") && !tokens.sees(Token::Kind::End)) {
    tokens.fail_expected("';'", {"WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "TIME", "INPUT", "OUTPUT",
                                 "PARAMETERS", "IMPLEMENTS", "EXTENDS"});
  }
  return {start, std::move(body)};
}

ast::Statement skip_statement(TokenStream& tokens) {
  const Location start = tokens.here();
  const std::string_view ending = tokens.sees("TEST") ? "END ;" : ";";
  ast::InvalidStatement skipped;
  while (!tokens.sees(Token::Kind::End) && !tokens.accept(ending)) {
    if (tokens.sees_name()) skipped.words.push_back(tokens.peek().text);
    tokens.take();
  }
  return {start, std::move(skipped)};
}

}  // namespace

ast::Module parse_module(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  TokenStream tokens(file);
  ast::Module statements;
  while (!tokens.sees(Token::Kind::End) && !diagnostics.is_full()) {
    if (tokens.accept(";")) continue;
    const std::size_t start = tokens.position();
    try {
      statements.push_back(parse_statement(tokens));
    } catch (const DiagnosticError& error) {
      diagnostics.add(error);
      tokens.go_to(start);
      statements.push_back(skip_statement(tokens));
    }
  }
  return statements;
}

}  // namespace weir::syntax

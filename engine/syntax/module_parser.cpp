#include "syntax/module_parser.hpp"

#include "syntax/expression_parser.hpp"
#include "syntax/query_parser.hpp"
#include "syntax/type_parser.hpp"

namespace weir::syntax {
namespace {

using Body = decltype(ast::Statement::body);

ast::Field parse_field(TokenStream& tokens) {
  ast::Name name = tokens.name("a column's name");
  ast::Field field{std::move(name), parse_type(tokens)};
  while (true) {
    tokens.refuse({"KEY", "PRIMARY KEY", "COMMENT"});
    if (!field.not_null && tokens.accept("NOT NULL")) {
      field.not_null = true;
    } else if (!field.default_value && tokens.accept("DEFAULT")) {
      field.default_value = parse_arithmetic(tokens);
    } else {
      return field;
    }
  }
}

ast::SchemaForm parse_schema(TokenStream& tokens) {
  tokens.refuse({"IMPLEMENTS", "EXTENDS"});
  if (!tokens.accept("(")) return tokens.name("a schema's name, or columns in parentheses");
  std::vector<ast::Field> fields = tokens.rest_of_list([&] { return parse_field(tokens); });
  tokens.refuse({"IMPLEMENTS", "EXTENDS"});
  return fields;
}

ast::CreateParameter parse_parameter(TokenStream& tokens) {
  ast::Name name = tokens.name("the parameter's name");
  const Type type = parse_type(tokens);
  return {std::move(name), type, tokens.accept("=") ? std::optional(parse_expression(tokens)) : std::nullopt};
}

ast::CreateStream parse_stream(TokenStream& tokens, ast::StreamRole role) {
  ast::CreateStream stream{role, tokens.name("the stream's name")};
  const bool is_input = role == ast::StreamRole::Input;
  if (!tokens.sees("AS")) stream.schema = parse_schema(tokens);
  if (is_input && tokens.sees("AS")) fail_at(tokens.here(), "an input stream has a schema, not a query");
  if (!is_input && tokens.sees("TIME")) {
    fail_at(tokens.here(), "only an input stream has a TIME column; other rows keep the time that they had");
  }
  if (tokens.accept("TIME")) stream.time_column = tokens.name("a column");
  if (!is_input && tokens.accept("AS")) stream.query = parse_query(tokens);
  return stream;
}

Body parse_create(TokenStream& tokens) {
  if (tokens.accept("PARAMETER")) return parse_parameter(tokens);
  if (tokens.accept("SCHEMA")) {
    ast::Name name = tokens.name("the schema's name");
    return ast::CreateSchema{std::move(name), parse_schema(tokens)};
  }
  const ast::StreamRole role = tokens.accept("INPUT")    ? ast::StreamRole::Input
                               : tokens.accept("OUTPUT") ? ast::StreamRole::Output
                                                         : ast::StreamRole::Local;
  tokens.refuse({"TABLE"});
  if (tokens.accept("STREAM")) return parse_stream(tokens, role);
  tokens.fail_expected(
      role == ast::StreamRole::Local ? "[INPUT | OUTPUT] STREAM, SCHEMA or PARAMETER" : "STREAM",
      {"INPUT", "OUTPUT", "STREAM", "SCHEMA", "PARAMETER"});
}

ast::Insert parse_insert(TokenStream& tokens) {
  tokens.expect("INTO");
  ast::Insert insert{tokens.path("a stream")};
  if (!tokens.sees("( SELECT") && !tokens.sees("( (") && tokens.accept("(")) {
    insert.columns = tokens.rest_of_list([&] { return tokens.name("a column"); });
  } else if (!tokens.accept("BY POSITION")) {
    insert.by_name = tokens.accept("BY NAME");
  }
  insert.query = parse_query(tokens);
  tokens.refuse({"ON CONFLICT"});
  return insert;
}

// A list may end in a comma before the next part of the LOAD.
bool accept_comma_before_item(TokenStream& tokens) { return tokens.accept(",") && tokens.sees("=", 1); }

void parse_bindings(TokenStream& tokens, std::vector<ast::Binding>& bindings) {
  do {
    ast::Name formal = tokens.name("a stream of the module");
    tokens.expect("=");
    if (tokens.sees(Token::Kind::String)) {
      ast::Name uri = tokens.string("a URI");
      bindings.push_back({std::move(formal), ast::Uri{std::move(uri.text), uri.where}});
    } else {
      bindings.push_back({std::move(formal), tokens.path("a stream, or a URI in single quotes")});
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

Body parse_body(TokenStream& tokens) {
  tokens.refuse({"CREATE TABLE", "CREATE FUNCTION", "CREATE INTERFACE", "IMPORT", "IMPLEMENTS", "UPDATE",
                 "DELETE", "TEST"});
  if (tokens.accept("CREATE")) return parse_create(tokens);
  if (tokens.accept("INSERT")) return parse_insert(tokens);
  if (tokens.accept("LOAD")) return parse_load(tokens);
  if (tokens.sees("SELECT")) {
    fail_at(tokens.here(), "a query needs a stream to go to", "put CREATE OUTPUT STREAM Name AS before it");
  }
  tokens.fail_expected("CREATE, INSERT or LOAD", {"CREATE", "INSERT", "LOAD"});
}

ast::Statement parse_statement(TokenStream& tokens) {
  const Location start = tokens.here();
  Body body = parse_body(tokens);
  if (!tokens.accept(";") && !tokens.sees(Token::Kind::End)) {
    tokens.fail_expected(
        "';'", {"WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "TIME", "INPUT", "OUTPUT", "PARAMETERS"});
  }
  return {start, std::move(body)};
}

ast::Statement skip_statement(TokenStream& tokens) {
  const Location start = tokens.here();
  const std::string_view ending = tokens.sees("TEST") ? "END ;" : ";";
  ast::Unreadable skipped;
  while (!tokens.sees(Token::Kind::End) && !tokens.accept(ending)) {
    if (tokens.sees_name()) skipped.words.push_back(tokens.peek().text);
    tokens.take();
  }
  return {start, std::move(skipped)};
}

}  // namespace

ast::Module parse_module(std::shared_ptr<const SourceFile> file, Diagnostics& diagnostics) {
  TokenStream tokens(std::move(file));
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

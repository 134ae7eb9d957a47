#include "syntax/type_parser.hpp"

#include <array>
#include <limits>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "syntax/expression_parser.hpp"

namespace weir::syntax {
namespace {

using Shape = ast::TypeForm::Shape;

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Type::Kind>>({
    {"bool", Type::Bool},
    {"int", Type::Int},
    {"long", Type::Long},
    {"decimal", Type::Decimal},
    {"double", Type::Double},
    {"string", Type::String},
    {"timestamp", Type::Timestamp},
    {"interval", Type::Interval},
    {"blob", Type::Blob},
    {"boolean", Type::Bool},
    {"integer", Type::Int},
    {"bigint", Type::Long},
    {"numeric", Type::Decimal},
    {"float", Type::Double},
    {"varchar", Type::String},
    {"text", Type::String},
});

int parse_count(TokenStream& tokens, std::string_view what, int min, int max) {
  if (!tokens.sees(Token::Kind::Integer)) tokens.fail_expected(what);
  const Location where = tokens.here();
  const auto count = parse_long(tokens.take().text);
  if (count && *count >= min && *count <= max) return static_cast<int>(*count);
  fail_at(where, fmt::format("{} must be from {} to {}", what, min, with_thousands(max)));
}

Type parse_rest_of_plain(TokenStream& tokens, Type::Kind kind) {
  if (kind != Type::Decimal && kind != Type::String) return kind;
  if (!tokens.accept("(")) return kind == Type::String ? Type(kind) : Type::decimal(18, 3);
  Type type;
  if (kind == Type::String) {
    type = Type::string(parse_count(tokens, "a string's limit", 1, std::numeric_limits<int>::max()));
  } else {
    const int precision = parse_count(tokens, "a decimal's precision", 1, kMaxDecimalDigits);
    type = Type::decimal(precision, tokens.accept(",") ? parse_count(tokens, "its scale", 0, precision) : 0);
  }
  tokens.expect(")");
  return type;
}

ast::Field parse_field(TokenStream& tokens) {
  if (tokens.sees("PRIMARY KEY"))
    fail_at(tokens.here(), "only a table has a PRIMARY KEY, and only one",
            "write KEY after the type of each key field");
  ast::Field field{tokens.name("a column's name")};
  const Location start = tokens.here();
  if (tokens.accept("@")) {
    const ast::Name name = tokens.name("the capture type's name");
    field.type = {.shape = Shape::Capture, .where = tokens.since(start), .name = name.text};
    return field;
  }
  if (!tokens.sees_any({"AS", "GENERATED ALWAYS"})) field.type = parse_type(tokens);
  while (true) {
    if (!field.is_key && (tokens.accept("KEY") || tokens.accept("PRIMARY KEY"))) {
      field.is_key = true;
    } else if (!field.not_null && tokens.accept("NOT NULL")) {
      field.not_null = true;
    } else if (!field.default_value && tokens.accept("DEFAULT")) {
      field.default_value = parse_arithmetic(tokens);
    } else if (!field.computed && (tokens.accept("AS") || tokens.accept("GENERATED ALWAYS AS"))) {
      tokens.expect("(");
      field.computed = parse_expression(tokens);
      tokens.expect(")");
      if (tokens.sees("STORED"))
        fail_at(tokens.here(), "a computed column is not STORED", "leave the word out");
      tokens.accept("VIRTUAL");
    } else if (field.comment.empty() && tokens.accept("COMMENT")) {
      field.comment = tokens.string("a comment").text;
    } else {
      return field;
    }
  }
}

std::vector<ast::Field> parse_rest_of_fields(TokenStream& tokens,
                                             std::vector<ast::Name>* primary_key = nullptr) {
  const TokenStream::Nested nested(tokens);
  std::vector<ast::Field> fields;
  do {
    if (primary_key != nullptr && primary_key->empty() && tokens.accept("PRIMARY KEY")) {
      *primary_key = parse_column_names(tokens);
    } else {
      fields.push_back(parse_field(tokens));
    }
  } while (tokens.accept(",") && !tokens.sees(")"));
  if (!tokens.accept(")")) tokens.fail_expected("',' or ')'");
  return fields;
}

ast::TypeForm parse_element_type(TokenStream& tokens) {
  if (tokens.accept("(") || tokens.accept("STRUCT ("))
    return {.shape = Shape::Tuple,
            .members = std::make_shared<const std::vector<ast::Field>>(parse_rest_of_fields(tokens))};
  if (tokens.accept("TIMESTAMPTZ") || tokens.accept("TIMESTAMP WITH TIME ZONE"))
    return {.plain = Type::Timestamp, .name = std::string(kTimestampWithZone)};
  if (tokens.accept("DOUBLE PRECISION")) return {.plain = Type::Double};
  for (const auto& [spelling, kind] : kTypeNames) {
    if (tokens.accept(spelling)) return {.plain = parse_rest_of_plain(tokens, kind)};
  }
  return {.shape = Shape::Schema, .name = tokens.name("a type").text};
}

}  // namespace

ast::TypeForm parse_type(TokenStream& tokens) {
  const Location start = tokens.here();
  ast::TypeForm type = parse_element_type(tokens);
  while (tokens.accept("[")) {
    if (tokens.sees(Token::Kind::Integer)) fail_at(tokens.here(), "a list has no fixed length", "write []");
    tokens.expect("]");
    ++type.list_levels;
  }
  type.where = tokens.since(start);
  return type;
}

ast::SchemaForm parse_schema(TokenStream& tokens, std::vector<ast::Name>* primary_key) {
  ast::SchemaForm form;
  if (tokens.accept("(")) {
    form.fields = parse_rest_of_fields(tokens, primary_key);
  } else if (!tokens.sees_any({"IMPLEMENTS", "EXTENDS"})) {
    form.same_as = tokens.name("a schema's name, columns in parentheses, or IMPLEMENTS");
    return form;
  }
  if (!tokens.accept("IMPLEMENTS") && !tokens.accept("EXTENDS")) return form;
  do {
    form.parents.push_back(tokens.name("a parent schema"));
  } while (!tokens.sees_any({", INPUT STREAM", ", OUTPUT STREAM", ", )"}) && tokens.accept(","));
  return form;
}

std::vector<ast::Name> parse_column_names(TokenStream& tokens) {
  tokens.expect("(");
  return tokens.rest_of_list([&] { return tokens.name("a column"); });
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const auto& [spelling, kind] : kTypeNames) names.emplace_back(spelling);
  return names;
}

}  // namespace weir::syntax

#include "syntax/type_parser.hpp"

#include <array>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::syntax {
namespace {

constexpr auto kSpellings = std::to_array<std::pair<std::string_view, Type>>({
    {"bool", Type::Bool},
    {"int", Type::Int},
    {"long", Type::Long},
    {"double", Type::Double},
    {"string", Type::String},
    {"timestamp", Type::Timestamp},
    {"interval", Type::Interval},
    {"boolean", Type::Bool},
    {"integer", Type::Int},
    {"bigint", Type::Long},
    {"float", Type::Double},
    {"varchar", Type::String},
    {"text", Type::String},
});

}  // namespace

Type parse_type(TokenStream& tokens) {
  if (tokens.sees_any({"decimal", "numeric", "blob"})) {
    fail_unsupported(tokens.here(), "the type " + lower_case(tokens.peek().text));
  }
  if (tokens.sees("(")) fail_unsupported(tokens.here(), "a tuple");
  if (tokens.sees("@")) fail_unsupported(tokens.here(), "a capture field");
  std::vector<std::string> names;
  for (const auto& [spelling, type] : kSpellings) {
    names.emplace_back(spelling);
    if (!tokens.accept(spelling)) continue;
    if (type == Type::String && tokens.sees("("))
      fail_unsupported(tokens.here(), "a limit on a string's length");
    if (tokens.sees("[")) fail_unsupported(tokens.here(), "a list");
    return type;
  }
  const ast::Name name = tokens.name("a type");
  fail_at(name.where, fmt::format("unknown type '{}'", name.text), suggestion(name.text, names));
}

}  // namespace weir::syntax

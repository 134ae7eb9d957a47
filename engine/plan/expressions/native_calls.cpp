#include "plan/expressions/native_calls.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "schema/struct_match.hpp"
#include "schema/widening.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

template <class Item, class TypeOf>
std::string types_text(const std::vector<Item>& items, const TypeOf& type_of) {
  std::vector<std::string> names;
  for (const Item& item : items) names.push_back(type_of(item).name());
  return fmt::format("({})", joined(names));
}

}  // namespace

Expr native_call(const ast::Expression& syntax, const NativeOverloads& overloads, std::vector<Expr> arguments,
                 bool has_built_in) {
  const auto first_that = [&](const auto& fits) {
    return std::ranges::find_if(overloads, [&](const auto& function) {
      return std::ranges::equal(arguments, function->parameters, fits, {}, detail::type_of);
    });
  };
  auto chosen = first_that([](const Expr& given, const Type& type) { return given->type == type; });
  if (chosen == overloads.end()) {
    chosen = first_that([](const Expr& given, const Type& type) {
      return widens_to(exact_if_decimal(given, type)->type, type);
    });
  }
  if (chosen == overloads.end()) {
    if (has_built_in) return nullptr;
    std::vector<std::string> forms;
    for (const auto& function : overloads) forms.push_back(types_text(function->parameters, detail::type_of));
    fail_at(syntax.where,
            fmt::format("'{}' does not take {}", syntax.name,
                        types_text(arguments, [](const Expr& given) { return given->type; })),
            "it takes " + joined(forms));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = as_type(arguments[i], type_of((*chosen)->parameters[i]),
                           fmt::format("argument {} of {}", i + 1, syntax.name));
  }
  return make({.kind = Expression::Kind::Call,
               .type = type_of((*chosen)->result),
               .where = syntax.where,
               .arguments = std::move(arguments),
               .function = Function::Native,
               .native = *chosen});
}

}  // namespace weir::plan

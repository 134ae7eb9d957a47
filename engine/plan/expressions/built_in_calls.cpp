#include "plan/expressions/built_in_calls.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "functions/catalog.hpp"
#include "plan/expressions/casts.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/decimal_typing.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/typing.hpp"
#include "schema/widening.hpp"
#include "syntax/expression_parser.hpp"

namespace weir::plan {
namespace {

using Arguments = std::vector<Expr>;

bool fits(const Type& type, const Operand& parameter) {
  switch (parameter.form) {
    case Operand::Form::Fixed: return widens_to(type, parameter.type);
    case Operand::Form::AnyDecimal: return type == Type::Decimal;
    case Operand::Form::Element: return true;
    case Operand::Form::List: return type == Type::List || type == Type::Null;
    default: return can_cast(type, Type::String);
  }
}

/// Which string literals an overload takes for a timestamp or an interval.
enum class TextAsTime { None, IfValid, Any };

bool takes(const Overload& overload, const Arguments& arguments, TextAsTime texts) {
  if (!overload.takes(arguments.size())) return false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Operand& parameter = overload.parameter_for(i);
    if (fits(arguments[i]->type, parameter)) continue;
    const bool wants_time = parameter.type == Type::Timestamp || parameter.type == Type::Interval;
    if (texts == TextAsTime::None || !wants_time || literal_text(arguments[i]) == nullptr) return false;
    if (texts == TextAsTime::IfValid && !time_spelled_by(arguments[i], parameter.type)) return false;
  }
  return true;
}

const Overload& choose_overload(const Location& where, std::string_view name, const BuiltIn& function,
                                const Arguments& arguments) {
  const bool has_time = std::ranges::any_of(arguments, [](const Expr& argument) {
    return argument->type == Type::Timestamp || argument->type == Type::Interval;
  });
  // The last round chooses an overload only so that converting the text says what is wrong with it.
  for (const TextAsTime texts : {TextAsTime::None, TextAsTime::IfValid, TextAsTime::Any}) {
    if (texts == TextAsTime::Any && !has_time) break;
    for (const Overload& overload : function.overloads) {
      if (takes(overload, arguments, texts)) return overload;
    }
  }
  std::vector<std::string> forms;
  for (const Overload& overload : function.overloads) forms.push_back(overload.parameters_text());
  std::vector<std::string> types;
  for (const Expr& argument : arguments) types.push_back(argument->type.name());
  // LIKE and ILIKE are parsed as calls of like_escape and ilike_escape. Report the name that the user wrote.
  if (name.ends_with("like_escape") && !lower_case(where.text()).starts_with(name))
    name = name.front() == 'i' ? "ILIKE" : "LIKE";
  fail_at(where, fmt::format("'{}' does not take ({})", name, joined(types)), "it takes " + joined(forms));
}

/// Returns the call as decimal arithmetic if the function is exact on decimals, one argument is a decimal,
/// and the others are exact numbers. Otherwise returns null.
Expr on_decimals(const Location& where, Function function, Arguments arguments) {
  const auto decimal =
      std::ranges::find_if(arguments, [](const Expr& value) { return value->type == Type::Decimal; });
  if (decimal == arguments.end() || !is_exact_on_decimals(function)) return nullptr;
  const Type met = (*decimal)->type;
  for (Expr& argument : arguments) {
    argument = exact_if_decimal(argument, met);
    if (!argument->type.is_exact_number() && argument->type != Type::Null) return nullptr;
  }
  return decimal_arithmetic(where, function, std::move(arguments));
}

/// Infers a generic overload's type T and returns it. Widens every argument declared as T or T[] to match.
Type unify_generic(const Overload& overload, std::string_view name, Arguments& arguments) {
  std::vector<Expr*> generic;
  bool has_list = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Operand::Form form = overload.parameter_for(i).form;
    if (form == Operand::Form::Element || form == Operand::Form::List) generic.push_back(&arguments[i]);
    has_list |= form == Operand::Form::List;
  }
  const std::string what = fmt::format("the arguments of {}", name);
  if (!has_list) return unify(generic, what);
  const auto is_element = [&](const Expr* argument) {
    return overload.parameter_for(argument - arguments.data()).form == Operand::Form::Element;
  };
  Arguments lists;
  for (const Expr* argument : generic)
    lists.push_back(is_element(argument) ? list_of((*argument)->where, {*argument}) : *argument);
  std::vector<Expr*> all;
  for (Expr& list : lists) all.push_back(&list);
  const Type common = unify(all, what);
  const Type list = common == Type::Null ? Type::list(Type::Null) : common;
  for (Expr* argument : generic) {
    const Type& type = is_element(argument) ? list.element() : list;
    *argument = widened(exact_if_decimal(*argument, type), type);
  }
  return list.element();
}

Expr converted(const Expr& argument, const Operand& parameter) {
  const Type& type = argument->type;
  if (parameter.form == Operand::Form::Fixed)
    return widened(time_if_text(argument, parameter.type), parameter.type);
  if (parameter.form == Operand::Form::AsTextOrNumber && type.is_number())
    return widened(argument, type.is_integer() ? Type::Long : Type::Double);
  if (parameter.form != Operand::Form::AsText && parameter.form != Operand::Form::AsTextOrNumber)
    return argument;
  const Expr value = text_if_date(argument);
  return value->type == Type::String ? value : call(value->where, Function::Cast, Type::String, {value});
}

// Validates literal arguments now, so that a bad pattern or time zone is one compile error instead of an
// error for each row.
void try_literals(const Overload& overload, const Arguments& arguments) {
  const auto options = overload.position_of_options();
  if (options && literal_text(arguments[*options]) == nullptr) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Prepare prepare = overload.parameter_for(i).prepare;
    try {
      if (prepare != nullptr && literal_text(arguments[i]) != nullptr)
        prepare(*literal_text(arguments[i]), options ? *literal_text(arguments[*options]) : "");
    } catch (const Error& error) {
      fail_at(arguments[i]->where, error.what());
    }
  }
}

// Inlines a built-in function whose body is SQL, with the parameters a, b and so on. Every subexpression gets
// the location of the call.
Expr inline_sql_body(ast::Expression syntax, const Location& where, const Arguments& arguments) {
  using Kind = ast::Expression::Kind;
  if (syntax.kind == Kind::Column) return arguments[syntax.name.front() - 'a'];
  if (syntax.kind == Kind::Literal) return literal(where, syntax.type, syntax.value);
  syntax.where = where;
  Arguments parts;
  for (ast::Expression& part : syntax.arguments)
    parts.push_back(inline_sql_body(std::move(part), where, arguments));
  if (syntax.kind != Kind::Cast) return typed(syntax, std::move(parts));
  const Type& plain = syntax.cast_to->plain;
  return cast(syntax, parts.front(), syntax.cast_to->list_levels == 0 ? plain : Type::list(plain));
}

}  // namespace

Expr built_in_call(const Location& where, std::string_view name, Arguments arguments) {
  const BuiltIn& function = *find_built_in(name);
  const Overload& overload = choose_overload(where, name, function, arguments);
  for (std::size_t i = arguments.size(); i < overload.parameters.size() && !overload.parameters[i].repeats;
       ++i) {
    const Value& value = overload.defaults[i + overload.defaults.size() - overload.parameters.size()];
    arguments.push_back(literal(where, overload.parameters[i].type, value));
  }
  const auto* inlined = std::get_if<Function>(&overload.body);
  if (Expr exact = inlined != nullptr ? on_decimals(where, *inlined, arguments) : nullptr) return exact;

  const Type element = unify_generic(overload, name, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = converted(arguments[i], overload.parameter_for(i));
  if (const auto* sql = std::get_if<SqlBody>(&overload.body)) {
    syntax::TokenStream tokens(std::make_shared<const SourceFile>(std::string(name), *sql));
    return inline_sql_body(syntax::parse_expression(tokens), where, arguments);
  }
  const Operand::Form form = overload.result.form;
  const Type result = form == Operand::Form::Element ? element
                      : form == Operand::Form::List  ? Type::list(element)
                                                     : overload.result.type;
  if (inlined != nullptr)
    return *inlined == Function::Identity ? arguments[0] : call(where, *inlined, result, arguments);
  try_literals(overload, arguments);
  return helper_call(where, std::string(function.name()), overload, result, std::move(arguments));
}

Expr helper_call(const Location& where, std::string name, const Overload& overload, Type result,
                 Arguments arguments) {
  return make({.kind = Expression::Kind::Call,
               .type = std::move(result),
               .where = where,
               .arguments = std::move(arguments),
               .value = std::move(name),
               .function = Function::Helper,
               .overload = &overload});
}

}  // namespace weir::plan

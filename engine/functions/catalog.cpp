#include "functions/catalog.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace weir {

bool Overload::takes(std::size_t arguments) const {
  const bool repeats = !parameters.empty() && parameters.back().repeats;
  return arguments + defaults.size() + (repeats ? 1 : 0) >= parameters.size() &&
         (repeats || arguments <= parameters.size());
}

std::optional<std::size_t> Overload::position_of_options() const {
  const auto found = std::ranges::find_if(parameters, &Operand::is_options);
  return found == parameters.end() ? std::nullopt : std::optional<std::size_t>(found - parameters.begin());
}

std::string Overload::parameters_text() const {
  std::string text;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (i + defaults.size() >= parameters.size()) text += '[';
    text += (i == 0 ? "" : ", ") + parameters[i].name() + (parameters[i].repeats ? ", ..." : "");
  }
  return "(" + text + std::string(defaults.size(), ']') + ")";
}

std::string Operand::name() const {
  switch (form) {
    case Form::Fixed: return type.name();
    case Form::AnyDecimal: return "decimal";
    case Form::Element: return "T";
    case Form::List: return "T[]";
    default: return "any";
  }
}

const std::vector<FunctionFamily>& catalog() {
  static const std::vector<FunctionFamily> families{
      operator_functions(), null_functions(), number_functions(), bit_functions(), text_functions(),
      regex_functions(),    list_functions(), time_functions(),   json_functions()};
  return families;
}

const BuiltIn* find_built_in(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const BuiltIn*, std::less<>> all;
    for (const FunctionFamily& family : catalog()) {
      for (const BuiltIn& function : family.functions) {
        for (const std::string& alias : words_of(function.names)) all.emplace(alias, &function);
      }
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace weir

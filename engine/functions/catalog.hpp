// The built-in scalar functions and operators. Type checking, suggestions and the manual's reference all come
// from here.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "functions/call_site.hpp"
#include "functions/function.hpp"

namespace weir {

/// A parameter or a result.
struct Operand {
  enum class Form {
    /// What widens to `type`.
    Fixed,
    AnyDecimal,
    /// All these of one call have one type T: they are T, and T[].
    Element,
    List,
    /// Anything that can be cast to a string, and is.
    AsText,
    /// The same, but integers become long, and other numbers double.
    AsTextOrNumber,
  };

  Type type = {};
  Form form = Form::Fixed;
  /// Otherwise the function gives NULL for a NULL, without being called.
  bool takes_null = false;
  /// Only the last can: it stands for any number of arguments.
  bool repeats = false;
  Prepare prepare = nullptr;
  bool is_options = false;

  std::string name() const;
};

/// C++ that leaves its result in the Call, or throws an Error.
struct CppBody {
  using Erased = void (*)();

  void (*invoke)(CallSite& call, Erased function);
  Erased function;
};

/// An expression in which a, b and c are the arguments. It decides the type of the result.
using SqlBody = std::string;

struct Overload {
  std::vector<Operand> parameters;
  Operand result;
  std::variant<Function, CppBody, SqlBody> body;
  /// Those of the last parameters.
  std::vector<Value> defaults = {};

  const Operand& parameter_for(std::size_t argument) const {
    return parameters[std::min(argument, parameters.size() - 1)];
  }
  bool takes(std::size_t arguments) const;
  std::optional<std::size_t> position_of_options() const;
  /// "(string, long[, long])"
  std::string parameters_text() const;
};

struct BuiltIn {
  /// With spaces between. Saved state has the first in its fingerprints.
  std::string_view names;
  /// As the manual shows them after each name. Unless they are in parentheses, they are all its usage.
  std::string_view arguments;
  std::string_view meaning;
  /// The first that fits is meant. With none, the planner has code of its own for it.
  std::vector<Overload> overloads = {};

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct FunctionFamily {
  std::string_view title;
  std::vector<BuiltIn> functions;
};

const std::vector<FunctionFamily>& catalog();

/// Null if there is none.
const BuiltIn* find_built_in(std::string_view name);

FunctionFamily operator_topic();
FunctionFamily null_topic();
FunctionFamily number_topic();
FunctionFamily bit_topic();
FunctionFamily text_topic();
FunctionFamily pattern_topic();
FunctionFamily list_topic();
FunctionFamily time_topic();

}  // namespace weir

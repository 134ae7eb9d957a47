// The catalog of built-in scalar functions and operators. Type checking, suggestions and the manual's
// reference all come from here.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "functions/call_site.hpp"
#include "functions/function.hpp"

namespace weir {

/// The type of a function's parameter or result.
struct Operand {
  enum class Form {
    /// Any value that widens to `type`.
    Fixed,
    AnyDecimal,
    /// Element is a generic type T, and List is T[]. All such operands of one call share the same T.
    Element,
    List,
    /// Any value that can be cast to a string. The function receives the string.
    AsText,
    /// Like AsText, but integers are passed as long, and other numbers as double.
    AsTextOrNumber,
  };

  Type type = {};
  Form form = Form::Fixed;
  /// Whether the operand may be NULL. If not, a NULL argument makes the result NULL without a call.
  bool takes_null = false;
  /// Whether the parameter is variadic. Only the last one can be.
  bool repeats = false;
  /// If set, the argument is a string that is compiled before use, such as a regex.
  Prepare prepare = nullptr;
  /// Whether the argument is passed as `options` to the other arguments' `prepare`.
  bool is_options = false;

  std::string name() const;
};

/// A function body in C++. It stores its result in the CallSite, or throws an Error.
struct CppBody {
  using Erased = void (*)();

  void (*invoke)(CallSite& call, Erased function);
  Erased function;
};

/// A function body in SQL: an expression in which a, b and c are the arguments. Its type is the result's
/// type.
using SqlBody = std::string;

/// A small function of one double that kernels compute inline.
enum class Intrinsic { Sign, SquareRoot, IsNan, IsInfinite, IsFinite };

struct Overload {
  std::vector<Operand> parameters;
  Operand result;
  std::variant<Function, CppBody, SqlBody, Intrinsic> body;
  /// The default values of the last parameters.
  std::vector<Value> defaults = {};

  const Operand& parameter_for(std::size_t argument) const {
    return parameters[std::min(argument, parameters.size() - 1)];
  }
  bool takes(std::size_t arguments) const;
  std::optional<std::size_t> position_of_options() const;
  /// Returns text such as "(string, long[, long])".
  std::string parameters_text() const;
};

struct BuiltIn {
  /// The name and its aliases, separated by spaces. The fingerprints in saved state include the first.
  std::string_view names;
  /// The arguments as the manual shows them after each name. Text that is not in parentheses, such as "a +
  /// b", is shown alone.
  std::string_view arguments;
  std::string_view description;
  /// A call uses the first overload that fits. If there are none, the planner handles the function specially.
  std::vector<Overload> overloads = {};

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct FunctionFamily {
  std::string_view title;
  std::vector<BuiltIn> functions;
};

const std::vector<FunctionFamily>& catalog();

/// Returns null if no built-in function has this name.
const BuiltIn* find_built_in(std::string_view name);

FunctionFamily operator_functions();
FunctionFamily null_functions();
FunctionFamily number_functions();
FunctionFamily bit_functions();
FunctionFamily text_functions();
FunctionFamily regex_functions();
FunctionFamily list_functions();
FunctionFamily time_functions();
FunctionFamily json_functions();

}  // namespace weir

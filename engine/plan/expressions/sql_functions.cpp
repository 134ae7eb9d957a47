#include "plan/expressions/sql_functions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/typing.hpp"

namespace weir::plan {
namespace {

using Syntax = ast::Expression;

// Functions that call each other can double in inlined size with every one.
constexpr std::size_t kMaxFunctionParts = 100'000;
constexpr std::size_t kMaxFunctionDepth = 500;

class BodyChecker {
 public:
  BodyChecker(const ast::CreateFunction& function, const ModuleScope& scope)
      : function_(function), scope_(scope) {
    for (const ast::Name& parameter : function.parameters) {
      if (!parameters_.insert(parameter.text).second)
        fail_at(parameter.where,
                fmt::format("the function has a parameter called '{}' already", parameter.text));
    }
  }

  std::size_t size() const { return size_; }

  /// Checks an expression, and returns its depth with calls inlined.
  std::size_t check(const Syntax& syntax) {
    ++size_;
    if (syntax.kind == Syntax::Kind::Column) check_column(syntax);
    if (syntax.kind == Syntax::Kind::Parameter) scope_.parameter({syntax.name, syntax.where});
    std::size_t depth = syntax.kind == Syntax::Kind::Call ? check_call(syntax) : 0;
    for (const Syntax& argument : syntax.arguments) depth = std::max(depth, check(argument));
    if (!syntax.over) return depth + 1;
    for (const Syntax& key : syntax.over->partition) depth = std::max(depth, check(key));
    for (const Syntax& order : syntax.over->orders) depth = std::max(depth, check(order));
    if (const auto& frame = syntax.over->frame) {
      for (const auto* distance : {&frame->start, &frame->end})
        depth = std::max(depth, *distance ? check(**distance) : 0);
    }
    return depth + 1;
  }

 private:
  void check_column(const Syntax& column) const {
    const std::string& name = head_of(column);
    if (parameters_.contains(name)) return;
    fail_at(column.where, fmt::format("'{}' is not a parameter of {}", name, function_.name.text),
            suggestion(name, {parameters_.begin(), parameters_.end()}));
  }

  std::size_t check_call(const Syntax& call) {
    if (const SqlFunction* called = scope_.find_function(call.name, scope_.function_count())) {
      size_ += called->size;
      return called->depth;
    }
    if (call.name == function_.name.text && !is_built_in(call.name) &&
        scope_.find_native_function(call.name) == nullptr)
      fail_at(call.where, "a function cannot call itself");
    check_function_name(call, scope_);
    return 0;
  }

  const ast::CreateFunction& function_;
  const ModuleScope& scope_;
  std::set<std::string> parameters_;
  std::size_t size_ = 0;
};

}  // namespace

SqlFunction checked_function(const ast::CreateFunction& statement, const ModuleScope& scope) {
  BodyChecker checker(statement, scope);
  const std::size_t depth = checker.check(statement.body);
  if (checker.size() > kMaxFunctionParts || depth > kMaxFunctionDepth) {
    fail_at(statement.name.where,
            fmt::format(
                "this function is too large with those that it calls written out: the limits are {} parts "
                "and {} levels",
                with_thousands(kMaxFunctionParts), kMaxFunctionDepth));
  }
  return {statement.name, statement, scope, scope.function_count(), checker.size(), depth};
}

}  // namespace weir::plan

#include "plan/modules/computed_declarations.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/schema_resolver.hpp"

namespace weir::plan {
namespace {

const std::string& first_name_of(const ast::Expression& column) {
  return column.qualifier.empty() ? column.name : column.qualifier.front();
}

class InputColumnBinder final : public ExpressionBinder {
 public:
  InputColumnBinder(const ModuleScope& scope, const ConstantEvaluator& evaluator, const Schema& stored,
                    const std::map<std::string, Expr>& computed)
      : ExpressionBinder(scope, evaluator), stored_(stored), computed_(computed) {}

 private:
  // Constraints are checked after the computation, so it cannot rely on them.
  Expr column(const ast::Expression& syntax) override {
    const std::string& name = first_name_of(syntax);
    if (computed_.contains(name)) return follow_path(computed_.at(name), syntax, 1);
    const std::optional<std::size_t> index = find_field(stored_, name);
    if (!index)
      fail_at(syntax.where, fmt::format("the input has no column '{}'", name),
              suggestion(name, field_names(stored_)));
    if (stored_[*index].type.is_capture())
      fail_at(syntax.where, fmt::format("a computed column cannot read the capture field '{}'", name));
    return follow_path(
        supplied(syntax.where, Expression::Kind::Input, *index, unconstrained(stored_[*index])), syntax, 1);
  }

  const Schema& stored_;
  const std::map<std::string, Expr>& computed_;
};

using UnboundFields = std::map<std::string, ast::Field*>;

ast::Field* first_unbound_in(const ast::Expression& syntax, const UnboundFields& unbound) {
  if (syntax.kind == ast::Expression::Kind::Column && unbound.contains(first_name_of(syntax)))
    return unbound.at(first_name_of(syntax));
  for (const ast::Expression& argument : syntax.arguments) {
    if (ast::Field* field = first_unbound_in(argument, unbound)) return field;
  }
  return nullptr;
}

bool only_falls_back_on_clock(const Expr& time) {
  if (time->is_call(Function::Now) || !calls(time, Function::Now)) return true;
  const std::vector<Expr>& arguments = time->arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_last = i + 1 == arguments.size();
    const bool may_be_clock = time->is_call(Function::Greatest) ||
                              (time->is_call(Function::Coalesce) && is_last) ||
                              (time->is_call(Function::Case) && (is_last || i % 2 == 1));
    if (may_be_clock ? !only_falls_back_on_clock(arguments[i]) : calls(arguments[i], Function::Now))
      return false;
  }
  return true;
}

}  // namespace

ComputedDeclarations::ComputedDeclarations(const ast::CreateStream& input, const ModuleScope& scope,
                                           const ConstantEvaluator& evaluator)
    : form_(*input.schema) {
  UnboundFields unbound;
  for (ast::Field& field : form_.fields) {
    if (field.computed) unbound.emplace(field.name.text, &field);
  }
  if (unbound.empty()) return;
  ast::SchemaForm stored_form = form_;
  std::erase_if(stored_form.fields, [](const ast::Field& field) { return field.computed.has_value(); });
  // The caller gets the same warnings from the whole schema.
  Diagnostics repeated_warnings;
  stored_ = SchemaResolver(scope, evaluator).schema_of(stored_form, input.name, repeated_warnings);
  if (stored_.empty()) fail_at(input.name.where, "an input needs a column that is not computed");

  for (ast::Field& field : form_.fields) {
    std::set<const ast::Field*> started{&field};
    for (std::vector<ast::Field*> path{&field}; field.computed;) {
      if (ast::Field* needed = first_unbound_in(*path.back()->computed, unbound)) {
        if (!started.insert(needed).second)
          fail_at(needed->name.where, fmt::format("column '{}' is computed from itself", needed->name.text),
                  "give the column that the source has and the computed one different names");
        path.push_back(needed);
      } else {
        unbound.erase(path.back()->name.text);
        bind(*path.back(), scope, evaluator);
        path.pop_back();
      }
    }
  }
}

void ComputedDeclarations::bind(ast::Field& field, const ModuleScope& scope,
                                const ConstantEvaluator& evaluator) {
  const auto& [name, where] = field.name;
  if (const auto twin = find_field(stored_, name))
    fail_at(where, fmt::format("there is already a column called '{}'", name),
            "it is " + type_and_location(stored_[*twin]));
  if (field.default_value)
    fail_at(field.default_value->where, "a computed column has no DEFAULT", "use coalesce in its expression");
  const Expr value = InputColumnBinder(scope, evaluator, stored_, computed_).bind(*field.computed);
  if (calls(value, Function::IsLive))
    fail_at(value->where, "a computed column cannot call is_live()", "call it in a query");
  if (field.type.shape == ast::TypeForm::Shape::Plain && field.type.plain == Type::Null)
    field.type = {.where = where, .plain = unconstrained({name, column_type(value->type, where)}).type};
  const Type type = unconstrained({name, SchemaResolver(scope, evaluator).type_of(field.type)}).type;
  // The location is the whole expression's, which `weir describe` shows.
  Expression typed = *as_type(value, type, fmt::format("column '{}'", name), where);
  typed.where = field.computed->where;
  computed_[name] = make(std::move(typed));
  field.computed.reset();
}

std::vector<Expr> ComputedDeclarations::expressions_for(const Schema& columns) const {
  if (computed_.empty()) return {};
  std::map<std::string, std::size_t> positions;
  for (const Field& column : columns) {
    if (!computed_.contains(column.name)) positions.emplace(column.name, positions.size());
  }
  const auto moved = [&](const Expr& part) -> Expr {
    if (part->kind != Expression::Kind::Input) return nullptr;
    Expression column = *part;
    column.index = positions.at(stored_[part->index].name);
    return make(std::move(column));
  };
  std::vector<Expr> expressions;
  for (const Field& column : columns)
    expressions.push_back(computed_.contains(column.name) ? rewritten(computed_.at(column.name), moved)
                                                          : nullptr);
  return expressions;
}

void check_computed_time(const Expr& time) {
  if (only_falls_back_on_clock(time)) return;
  fail_at(time->where, "a TIME column can only fall back on now(), and cannot compute with it or test it",
          "write coalesce(sent, now()), greatest(sent, now()), or a CASE with now() as a result");
}

}  // namespace weir::plan

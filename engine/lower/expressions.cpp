#include "lower/expressions.hpp"

#include <algorithm>

#include "base/diagnostics.hpp"
#include "jit/interpreter.hpp"
#include "lower/arithmetic.hpp"
#include "lower/comparison.hpp"
#include "lower/conversion.hpp"
#include "lower/decimals.hpp"
#include "lower/helper_calls.hpp"
#include "lower/lists.hpp"
#include "lower/native_calls.hpp"

namespace weir::lower {

using plan::Expr;
using plan::Expression;

// The scope of code that runs conditionally. The subexpressions computed in it cannot be reused after it.
class Expressions::Branch {
 public:
  explicit Branch(Expressions& owner) : owner_(owner), known_before_(owner.known_in_order_.size()) {}
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;

  ~Branch() {
    for (; owner_.known_in_order_.size() > known_before_; owner_.known_in_order_.pop_back()) {
      owner_.known_.erase(owner_.known_in_order_.back());
    }
  }

 private:
  Expressions& owner_;
  std::size_t known_before_;
};

Supplier input_columns(Emitter& code, const RowLayout& layout) {
  return [&](const Expression& column) {
    return code.load_column({code.row(0)}, layout[column.index], nullable_if(column.may_be_null));
  };
}

Scalar Expressions::value_of(const Expr& expression) {
  // Reloading a literal or a column is cheaper than holding a register for it.
  if (expression->kind == Expression::Kind::Literal ||
      (expression->kind == Expression::Kind::Input && expression->type != Type::Tuple)) {
    return compute(*expression);
  }
  if (const auto found = known_.find(expression); found != known_.end()) return found->second;
  Budget::check();
  Scalar value = compute(*expression);
  known_.emplace(expression, value);
  known_in_order_.push_back(expression);
  return value;
}

void Expressions::filter(const Expr& condition, Status otherwise) {
  if (condition) branch_unless_true(condition, code_.exit(otherwise));
}

void Expressions::write_row(const std::vector<Expr>& values, const RowLayout& layout, Address row) {
  RowWriter writer(code_, layout, row);
  for (const Expr& value : values) writer.write(value_of(value));
}

Scalar Expressions::compute(const Expression& expression) {
  if (expression.kind == Expression::Kind::Literal) return code_.literal(expression.type, expression.value);
  return expression.kind == Expression::Kind::Call ? call(expression) : supplier_(expression);
}

bool Expressions::is_cheap(const Expression& expression) const {
  constexpr std::size_t kMaxCheapSize = 48;
  const std::vector<Expr>& arguments = expression.arguments;
  if (expression.size > kMaxCheapSize || expression.type.is_nested() || expression.type == Type::Null)
    return false;
  switch (expression.kind) {
    case Expression::Kind::Literal:
    case Expression::Kind::Input:
    case Expression::Kind::RightInput: return true;
    case Expression::Kind::Result: return is_cheap_result_ && is_cheap_result_(expression.index);
    case Expression::Kind::Call: break;
    default: return false;
  }
  if (!std::ranges::all_of(arguments,
                           [&](const Expr& part) { return is_cheap(*part) || known_.contains(part); }))
    return false;
  if (const auto condition = condition_of(expression.function)) {
    const auto is_short_text = [](const Expr& part) {
      const auto* text = std::get_if<std::string>(&part->value);
      return part->kind == Expression::Kind::Literal && text != nullptr &&
             text->size() <= kMaxInlineEqualityBytes;
    };
    const Type& type = arguments[0]->type;
    if (type == Type::String)
      return condition == Condition::Equal && std::ranges::any_of(arguments, is_short_text);
    return !type.is_bytes() && !type.is_nested() && !type.is_wide_decimal();
  }
  switch (expression.function) {
    case Function::And:
    case Function::Or:
    case Function::Not:
    case Function::IsNull:
    case Function::Case:
    case Function::Coalesce: return true;
    case Function::Least:
    case Function::Greatest: return expression.type.is_integer();
    case Function::Add:
    case Function::Subtract:
    case Function::Multiply:
    case Function::Negate:
    case Function::Abs: return expression.type == Type::Double;
    case Function::Remainder: {
      const auto* divisor = std::get_if<std::int64_t>(&arguments[1]->value);
      return expression.type == Type::Long && divisor != nullptr && *divisor > 0;
    }
    case Function::Cast:
    case Function::Fit:
      return arguments[0]->type.is_integer() &&
             (expression.type == Type::Long || expression.type == Type::Double);
    default: return false;
  }
}

ir::Int Expressions::truth_of(const Expr& condition) {
  if (condition->is_call(Function::And) || condition->is_call(Function::Or)) {
    const Op op = condition->is_call(Function::And) ? Op::And : Op::Or;
    ir::Int truth = truth_of(condition->arguments.front());
    for (const Expr& part : std::span(condition->arguments).subspan(1))
      truth = code_.binary(op, truth, truth_of(part));
    return truth;
  }
  const Scalar value = value_of(condition);
  return code_.select(code_.is_null(value.null), Condition::Equal, code_.constant(0), value.word,
                      code_.constant(0));
}

// Computes a cheap CASE, coalesce, least or greatest. Conditions on market data are hard to predict.
Scalar Expressions::without_branches(const Expression& call) {
  const std::vector<Expr>& arguments = call.arguments;
  Scalar result = value_of(arguments.back());
  for (std::size_t i = arguments.size() - 1; i-- > 0;) {
    const Scalar value = value_of(arguments[i]);
    if (call.function == Function::Case) {
      result = code_.either(truth_of(arguments[--i]), value, result);
      continue;
    }
    ir::Int keeps = code_.is_null(value.null);
    if (call.function != Function::Coalesce) {
      const Condition better = call.function == Function::Least ? Condition::Less : Condition::Greater;
      const ir::Int wins = code_.select(code_.is_null(result.null), Condition::Equal, code_.constant(0),
                                        code_.compare(result.word, better, value.word), code_.constant(0));
      keeps = code_.binary(Op::Or, keeps, wins);
    }
    const bool may_be_null = value.null && result.null;
    result = code_.either(keeps, result, value);
    if (!may_be_null) result.null.reset();
  }
  result.type = call.type;
  return result;
}

Scalar Expressions::call(const Expression& call) {
  const bool chooses = call.function == Function::Case || call.function == Function::Coalesce ||
                       call.function == Function::Least || call.function == Function::Greatest;
  // All the arguments of least and greatest are computed anyway.
  if (call.function == Function::Least || call.function == Function::Greatest)
    for (const Expr& argument : call.arguments) value_of(argument);
  if (chooses && is_cheap(call)) return without_branches(call);
  switch (call.function) {
    case Function::And:
    case Function::Or: return connective(call);
    case Function::Case: return case_of(call);
    case Function::Coalesce: return coalesce(call);
    case Function::Least:
    case Function::Greatest: return extreme(call);
    case Function::Require: return required(call);
    case Function::MakeList:
      return emit_list(code_, call.type, call.arguments.size(),
                       [&](std::size_t i) { return value_of(call.arguments[i]); });
    default: break;
  }
  std::vector<Scalar> arguments;
  for (const Expr& argument : call.arguments) arguments.push_back(value_of(argument));
  if (const auto condition = condition_of(call.function)) {
    return emit_comparison(code_, arguments[0], *condition, arguments[1]);
  }
  switch (call.function) {
    case Function::IsNull: return {Type::Bool, code_.is_null(arguments[0].null)};
    case Function::Not:
      return {
          .type = Type::Bool, .word = code_.binary(Op::Xor, arguments[0].word, 1), .null = arguments[0].null};
    case Function::Cast:
    case Function::TryCast:
    case Function::Fit:
    case Function::TryFit: return emit_cast(code_, call, arguments[0]);
    case Function::Saturate:
      return code_.unless_null(arguments[0].null, call.type,
                               [&] { return saturated(code_, arguments[0], call.type); });
    case Function::MakeTuple: return {.type = call.type, .members = std::move(arguments)};
    case Function::Member: return arguments[0].members[call.index];
    case Function::Element: return emit_element(code_, arguments[0], arguments[1]);
    case Function::Slice: return emit_slice(code_, arguments[0], arguments[1], arguments[2]);
    case Function::Length: return emit_length(code_, arguments[0]);
    case Function::Native: return emit_native_call(code_, call, arguments);
    case Function::Helper: return emit_helper_call(code_, call, arguments);
    case Function::IsLive:
      return {Type::Bool, code_.load(Emitter::in_context(offsetof(KernelContext, is_live)), ir::Width::U8)};
    case Function::Now: {
      Scalar now = {Type::Timestamp, code_.now()};
      now.null = NullFlag{code_.compare(now.word, Condition::Equal, code_.constant(kNoTime))};
      return now;
    }
    default: return emit_arithmetic(code_, call, arguments);
  }
}

// The subexpressions computed here can be reused by the code that follows, but not at `label`.
void Expressions::branch_unless_true(const Expr& condition, ir::Label label) {
  const std::vector<Expr>& arguments = condition->arguments;
  if (condition->is_call(Function::And)) {
    for (const Expr& part : arguments) branch_unless_true(part, label);
  } else if (condition->is_call(Function::Or) && is_cheap(*condition)) {
    code_.branch_unless(truth_of(condition), label);
  } else if (condition->is_call(Function::Or)) {
    const ir::Label met = code_.label();
    for (const Expr& part : arguments) branch_if_true(part, met);
    code_.jump(label);
    code_.bind(met);
  } else if (condition->kind == Expression::Kind::Call && condition_of(condition->function)) {
    const Scalar a = value_of(arguments[0]);
    const Scalar b = value_of(arguments[1]);
    code_.branch_if_null(code_.null_if_either(a.null, b.null), label);
    branch_unless_met(code_, a, *condition_of(condition->function), b, label);
  } else {
    const Scalar value = value_of(condition);
    code_.branch_if_null(value.null, label);
    code_.branch_unless(value.word, label);
  }
}

void Expressions::branch_if_true(const Expr& condition, ir::Label label) {
  const Branch branch(*this);
  const ir::Label otherwise = code_.label();
  branch_unless_true(condition, otherwise);
  code_.jump(label);
  code_.bind(otherwise);
}

// AND and OR, with three-valued logic and short-circuiting.
Scalar Expressions::connective(const Expression& call) {
  const ir::Int deciding = code_.constant(call.function == Function::Or ? 1 : 0);
  Scalar result{Type::Bool, code_.copy<ir::Int>(deciding)};
  const auto is_unknown = code_.copy<ir::Int>(code_.constant(0));
  const ir::Label decided = code_.label();
  const ir::Label done = code_.label();
  const Branch branch(*this);
  for (const Expr& argument : call.arguments) {
    const Scalar value = value_of(argument);
    const ir::Label next = code_.label();
    if (value.null) {
      result.null = NullFlag{is_unknown};
      code_.assign(is_unknown, code_.binary(Op::Or, is_unknown, code_.is_null(value.null)));
      code_.branch_if_null(value.null, next);
    }
    code_.branch_if(value.word, Condition::Equal, deciding, decided);
    code_.bind(next);
  }
  code_.assign(result.word, code_.binary(Op::Xor, deciding, 1));
  code_.jump(done);
  code_.bind(decided);
  code_.assign(is_unknown, code_.constant(0));
  code_.bind(done);
  return result;
}

Scalar Expressions::case_of(const Expression& call) {
  Scalar result = code_.variable(call.type);
  bool may_be_null = false;
  const ir::Label done = code_.label();
  for (std::size_t i = 0; i < call.arguments.size(); i += 2) {
    const Branch branch(*this);
    const ir::Label next = code_.label();
    const bool is_else = i + 1 == call.arguments.size();
    if (!is_else) branch_unless_true(call.arguments[i], next);
    const Scalar value = value_of(call.arguments[is_else ? i : i + 1]);
    may_be_null = may_be_null || value.null;
    code_.assign_with_null(result, value);
    if (!is_else) code_.jump(done);
    code_.bind(next);
  }
  code_.bind(done);
  if (!may_be_null) result.null.reset();
  return result;
}

Scalar Expressions::coalesce(const Expression& call) {
  Scalar result = code_.variable(call.type);
  const ir::Label done = code_.label();
  const Branch branch(*this);
  for (const Expr& argument : call.arguments) {
    const Scalar value = value_of(argument);
    code_.assign_with_null(result, value);
    if (!value.null) {
      result.null.reset();
      break;
    }
    code_.branch_unless_null(value.null, done);
  }
  code_.bind(done);
  return result;
}

Scalar Expressions::extreme(const Expression& call) {
  const Condition better = call.function == Function::Least ? Condition::Less : Condition::Greater;
  Scalar result = code_.variable(call.type);
  for (const Expr& argument : call.arguments) {
    const Scalar value = value_of(argument);
    const ir::Label take = code_.label();
    const ir::Label next = code_.label();
    code_.branch_if_null(value.null, next);
    code_.branch_if_null(result.null, take);
    branch_unless_beats(code_, value, better, result, next);
    code_.bind(take);
    code_.assign_with_null(result, value);
    code_.bind(next);
  }
  return result;
}

Scalar Expressions::required(const Expression& call) {
  Scalar value = value_of(call.arguments[0]);
  code_.branch_if_null(value.null, code_.failure(std::get<std::string>(call.arguments[1]->value)));
  value.null.reset();
  return value;
}

Value evaluate_constant(const Expr& expression) {
  const RowLayout layout({{"", expression->type}});
  std::vector<std::byte> row(layout.size());
  Emitter code;
  Expressions(code, nullptr).write_row({expression}, layout, code.fixed(row.data()));
  const auto interpreter = ir::make_interpreter();
  const Kernel kernel = code.finish(*interpreter);
  KernelContext context;
  const Status status = kernel.run(context);
  if (status != Status::Done) fail_at(expression->where, kernel.message_of(status));
  return layout[0].read(row.data());
}

}  // namespace weir::lower

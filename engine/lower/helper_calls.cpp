#include "lower/helper_calls.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "functions/catalog.hpp"
#include "lower/arithmetic.hpp"

namespace weir::lower {
namespace {

struct HelperCallSite {
  CallSite call;
  CppBody body;
  std::string sql;
  std::string failure = {};
};

bool run(KernelContext* context, HelperCallSite* site) noexcept {
  try {
    site->call.begin(*context);
    site->body.invoke(site->call, site->body.function);
    return true;
  } catch (...) {
    site->failure = fmt::format("{} in `{}`", message_of(std::current_exception()), site->sql);
    return false;
  }
}

Scalar emit_intrinsic(Emitter& code, const plan::Expression& call, Intrinsic intrinsic, const Scalar& x) {
  const ir::Float zero = code.float_constant(0);
  const ir::Float infinity = code.float_constant(std::numeric_limits<double>::infinity());
  Scalar result{.type = call.type, .null = x.null};
  switch (intrinsic) {
    case Intrinsic::Sign:
      result.word = code.compare(x.real, Condition::Greater, zero);
      result.word = code.binary(Op::Subtract, result.word, code.compare(x.real, Condition::Less, zero));
      break;
    case Intrinsic::IsNan: result.word = code.compare(x.real, Condition::NotEqual, x.real); break;
    case Intrinsic::IsInfinite:
      result.word = code.compare(code.absolute(x.real), Condition::GreaterEqual, infinity);
      break;
    case Intrinsic::IsFinite:
      result.word = code.compare(code.absolute(x.real), Condition::Less, infinity);
      break;
    case Intrinsic::SquareRoot:
      return code.unless_null(x.null, call.type, [&] {
        code.branch_if(x.real, Condition::Less, zero,
                       failure_in(code, call.where, "the square root of a negative number"));
        return Scalar::of(code.square_root(x.real));
      });
  }
  return result;
}

}  // namespace

Scalar emit_helper_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments) {
  const Overload& overload = *call.overload;
  if (const auto* intrinsic = std::get_if<Intrinsic>(&overload.body))
    return emit_intrinsic(code, call, *intrinsic, arguments.front());
  std::vector<Type> types;
  for (const plan::Expr& argument : call.arguments) types.push_back(argument->type);
  HelperCallSite& site = code.keep(HelperCallSite{{types, call.type, overload.position_of_options()},
                                                  std::get<CppBody>(overload.body),
                                                  excerpt(call.where.text())});
  Scalar result = code.variable(call.type);
  const ir::Label done = code.label();
  bool may_be_null = overload.result.takes_null;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Scalar argument = arguments[i];
    if (argument.null && !overload.parameter_for(i).takes_null) {
      may_be_null = true;
      code.branch_if_null(std::exchange(argument.null, std::nullopt), done);
    }
    CallSite::Cell& cell = site.call.arguments()[i];
    cell.is_constant = call.arguments[i]->kind == plan::Expression::Kind::Literal;
    if (cell.is_constant) {
      cell.layout[0].write(cell.row.data(), call.arguments[i]->value);
    } else {
      RowWriter(code, cell.layout, code.fixed(cell.row.data())).write(argument);
    }
  }
  code.branch_unless(code.call<run>(kContext, code.constant(ir::to_word(&site))),
                     code.dynamic_failure(site.failure));
  const CallSite::Cell& cell = site.call.result();
  code.assign_with_null(result, code.load_column(code.fixed(cell.row.data()), cell.layout[0],
                                                 nullable_if(overload.result.takes_null)));
  code.bind(done);
  if (!may_be_null) result.null.reset();
  return result;
}

}  // namespace weir::lower

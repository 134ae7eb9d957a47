// SQL's arithmetic operators, and the functions that choose between values, such as coalesce().
#include "base/text.hpp"
#include "functions/declare_function.hpp"

namespace weir {
namespace {

using namespace declaring;
using enum Function;

std::vector<Overload> on_two_numbers(Function function, const std::vector<Overload>& more = {}) {
  std::vector<Overload> all;
  for (const Type::Kind number : {Type::Int, Type::Long, Type::Double})
    all.push_back(inlined(function, {number, number}, number));
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::vector<Overload> with_sign(Function sign, std::vector<Overload> all) {
  for (const Type::Kind amount : {Type::Int, Type::Long, Type::Double, Type::Interval})
    all.push_back(inlined(sign, {amount}, amount));
  return all;
}

}  // namespace

FunctionFamily operator_functions() {
  constexpr Type::Kind kTime = Type::Timestamp;
  constexpr Type::Kind kSpan = Type::Interval;
  return {
      "Arithmetic",
      {
          {"+", "a + b, +a", "Decimals stay exact, as with `-`, `*` and `%`",
           with_sign(Identity, on_two_numbers(Add, {inlined(Add, {kSpan, kSpan}, kSpan),
                                                    inlined(Add, {kTime, kSpan}, kTime),
                                                    inlined(Add, {kSpan, kTime}, kTime)}))},
          {"-", "a - b, -a", "",
           with_sign(Negate, on_two_numbers(Subtract, {inlined(Subtract, {kSpan, kSpan}, kSpan),
                                                       inlined(Subtract, {kTime, kTime}, kSpan),
                                                       inlined(Subtract, {kTime, kSpan}, kTime)}))},
          {"*", "a * b", "",
           on_two_numbers(Multiply, {inlined(Multiply, {kSpan, Type::Long}, kSpan),
                                     inlined(Multiply, {Type::Long, kSpan}, kSpan),
                                     inlined(Multiply, {kSpan, Type::Double}, kSpan),
                                     inlined(Multiply, {Type::Double, kSpan}, kSpan)})},
          {"/",
           "a / b",
           "So `gap / 1 SECOND` is a number of seconds",
           {inlined(Divide, {Type::Double, Type::Double}, Type::Double),
            inlined(Divide, {kSpan, Type::Long}, kSpan), inlined(Divide, {kSpan, Type::Double}, kSpan),
            inlined(Divide, {kSpan, kSpan}, Type::Double)}},
          {"//", "a // b", "Of integers and intervals, rounded toward zero",
           on_two_numbers(Divide, {sql({{kSpan}, {kSpan}}, "epoch_ns(a) // epoch_ns(b)")})},
          {"% mod", "(a, b)", "The remainder, with the sign of `a`",
           on_two_numbers(Remainder, {sql({{kSpan}, {kSpan}}, "(epoch_ns(a) % epoch_ns(b)) NANOSECONDS")})},
      }};
}

FunctionFamily null_functions() {
  return {"Choices and NULLs",
          {
              {"coalesce", "(a, ...)", "The first that is not NULL. The rest are not computed"},
              {"ifnull",
               "(a, b)",
               "`a`, or `b` if that is NULL",
               {sql({kAnyElement, kAnyElement}, "coalesce(a, b)")}},
              {"nullif", "(a, b)", "NULL if `a = b`, else `a`"},
              {"if",
               "(condition, a, b)",
               "`a` if the condition is true, else `b`. The other is not computed",
               {sql({{Type::Bool}, kAnyElement, kAnyElement}, "CASE WHEN a THEN b ELSE c END")}},
              {"error",
               "(message)",
               "A row error, as in `if(qty > 0, qty, error('no quantity'))`",
               {cpp([](String message) -> std::optional<declaring::Element> {
                 throw Error(printable(message));
               })}},
              {"least", "(a, ...)", "The least of those that are not NULL, or NaN if one is"},
              {"greatest", "(a, ...)", "The greatest of those that are not NULL, or NaN if one is"},
          }};
}

}  // namespace weir

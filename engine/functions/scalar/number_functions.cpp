// SQL's mathematical functions: rounding, powers, logarithms and trigonometry.
#include <cmath>
#include <numbers>
#include <numeric>

#include <boost/math/special_functions/erf.hpp>

#include "functions/declare_function.hpp"

namespace weir {
namespace {

using namespace declaring;

double positive(double x) {
  if (x <= 0) throw Error("the logarithm of a number that is not above zero");
  return x;
}

double finite(double angle) {
  if (std::isinf(angle)) throw Error("an infinite angle");
  return angle;
}

double within_one(double x) {
  if (std::abs(x) > 1) throw Error("a number that is not between -1 and 1");
  return x;
}

double logarithm(double base, double x) {
  if (base == 1) throw Error("a logarithm to the base 1");
  return std::log10(positive(x)) / std::log10(positive(base));
}

double truncated(double x, Long digits) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(digits)));
  if (digits < 0) return std::isinf(scale) && std::isfinite(x) ? 0.0 : std::trunc(x / scale) * scale;
  const double result = std::trunc(x * scale) / scale;
  return std::isfinite(result) ? result : x;
}

template <class Integer>
Integer truncated_integer(Integer x, Long digits) {
  return digits >= 0 ? x : static_cast<Integer>(x - x % kPowersOfTen[-std::max<Long>(digits, -20)]);
}

Long as_long(Int128 x) {
  if (x != low_half(x)) throw Error("long overflow");
  return low_half(x);
}

std::uint64_t magnitude(Long x) { return x < 0 ? -static_cast<std::uint64_t>(x) : x; }
std::uint64_t common_divisor(Long a, Long b) { return std::gcd(magnitude(a), magnitude(b)); }

Long common_multiple(Long a, Long b) {
  return a == 0 || b == 0 ? 0 : as_long(Int128{magnitude(a) / common_divisor(a, b)} * magnitude(b));
}

double standard_normal_pdf(double x) {
  return std::exp(-x * x / 2) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

// erfc keeps the precision of the lower tail, which 1 + erf would lose.
double standard_normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double standard_normal_quantile(double probability) {
  if (probability <= 0 || probability >= 1) throw Error("a probability that is not above 0 and below 1");
  if (std::isnan(probability)) return probability;
  return 0 - boost::math::erfc_inv(2 * probability) * std::numbers::sqrt2;
}

double valid_stddev(double stddev) {
  if (stddev <= 0) throw Error("a standard deviation that is not above zero");
  return stddev;
}

std::vector<Overload> absolute() {
  std::vector<Overload> all;
  for (const Type::Kind amount : {Type::Int, Type::Long, Type::Double, Type::Interval})
    all.push_back(inlined(Function::Abs, {amount}, amount));
  return all;
}

std::vector<Overload> rounding() {
  std::vector<Overload> all;
  for (const Type::Kind number : {Type::Int, Type::Long, Type::Double}) {
    all.push_back(inlined(Function::Round, {number}, number));
    all.push_back(inlined(Function::Round, {number, Type::Long}, number));
  }
  return all;
}

}  // namespace

FunctionFamily number_functions() {
  using std::numbers::pi;
  const std::vector<Value> no_digits{Long{0}};
  const Operand real{Type::Double};
  return {
      "Numbers",
      {
          {"abs", "(x)", "A decimal stays one", absolute()},
          {"sign", "(x)", "-1, 0 or 1. NaN gives 0", {intrinsic(Intrinsic::Sign, Type::Int)}},
          {"round", "(x[, digits])",
           "Halves go away from zero. Negative digits round to tens, hundreds and so on. A decimal stays one",
           rounding()},
          {"trunc",
           "(x[, digits])",
           "Rounded toward zero. A decimal stays one",
           {cpp(truncated_integer<Int>, no_digits),
            cpp(truncated_integer<Long>, no_digits),
            {{kAnyDecimal, {Type::Long}}, kAnyDecimal, Function::Truncate, no_digits},
            cpp(truncated, no_digits)}},
          {"floor",
           "(x)",
           "Rounded down. A decimal stays one",
           {sql({kAnyDecimal}, "trunc(a) - if(a < trunc(a), 1, 0)"),
            cpp([](double x) { return std::floor(x); })}},
          {"ceil ceiling",
           "(x)",
           "Rounded up. A decimal stays one",
           {sql({kAnyDecimal}, "trunc(a) + if(a > trunc(a), 1, 0)"),
            cpp([](double x) { return std::ceil(x); })}},
          {"fdiv", "(a, b)", "`a / b`, rounded down", {sql({real, real}, "floor(a / b)")}},
          {"fmod",
           "(a, b)",
           "What `fdiv` leaves, with the sign of `b`",
           {sql({real, real}, "a - b * floor(a / b)")}},
          {"gcd", "(a, b)", "The greatest common divisor", {cpp([](Long a, Long b) {
             return as_long(common_divisor(a, b));
           })}},
          {"lcm", "(a, b)", "The least common multiple", {cpp(common_multiple)}},
          {"sqrt", "(x)", "A row error below zero", {intrinsic(Intrinsic::SquareRoot, Type::Double)}},
          {"cbrt", "(x)", "The cube root", {cpp([](double x) { return std::cbrt(x); })}},
          {"pow power ** ^", "(a, b)", "", {cpp([](double a, double b) { return std::pow(a, b); })}},
          {"exp", "(x)", "", {cpp([](double x) { return std::exp(x); })}},
          {"ln",
           "(x)",
           "The natural logarithm. All logarithms are row errors unless `x` is above zero",
           {cpp([](double x) { return std::log(positive(x)); })}},
          {"log",
           "([base, ]x)",
           "The base is 10 unless it is given",
           {cpp([](double x) { return std::log10(positive(x)); }), cpp(logarithm)}},
          {"log10", "(x)", "", {sql({real}, "log(a)")}},
          {"log2", "(x)", "", {cpp([](double x) { return std::log2(positive(x)); })}},
          {"erf", "(x)", "The error function", {cpp([](double x) { return std::erf(x); })}},
          {"erfc", "(x)", "`1 - erf(x)`, precise also for a large `x`", {cpp([](double x) {
             return std::erfc(x);
           })}},
          {"normal_pdf",
           "([mean, stddev, ]x)",
           "The density of the normal distribution, by default the standard one",
           {cpp(standard_normal_pdf), cpp([](double mean, double stddev, double x) {
              return standard_normal_pdf((x - mean) / valid_stddev(stddev)) / stddev;
            })}},
          {"normal_cdf",
           "([mean, stddev, ]x)",
           "The probability of a value up to `x`",
           {cpp(standard_normal_cdf), cpp([](double mean, double stddev, double x) {
              return standard_normal_cdf((x - mean) / valid_stddev(stddev));
            })}},
          {"inverse_normal_cdf",
           "([mean, stddev, ]p)",
           "The `x` that has the probability `p`. A row error unless `p` is above 0 and below 1",
           {cpp(standard_normal_quantile), cpp([](double mean, double stddev, double probability) {
              return mean + valid_stddev(stddev) * standard_normal_quantile(probability);
            })}},
          {"pi", "()", "", {cpp([] { return pi; })}},
          {"sin", "(x)", "Angles are in radians", {cpp([](double x) { return std::sin(finite(x)); })}},
          {"cos", "(x)", "", {cpp([](double x) { return std::cos(finite(x)); })}},
          {"tan", "(x)", "", {cpp([](double x) { return std::tan(finite(x)); })}},
          {"asin", "(x)", "", {cpp([](double x) { return std::asin(within_one(x)); })}},
          {"acos", "(x)", "", {cpp([](double x) { return std::acos(within_one(x)); })}},
          {"atan", "(x)", "", {cpp([](double x) { return std::atan(x); })}},
          {"atan2", "(y, x)", "", {cpp([](double y, double x) { return std::atan2(y, x); })}},
          {"sinh", "(x)", "", {cpp([](double x) { return std::sinh(x); })}},
          {"cosh", "(x)", "", {cpp([](double x) { return std::cosh(x); })}},
          {"tanh", "(x)", "", {cpp([](double x) { return std::tanh(x); })}},
          {"asinh", "(x)", "", {cpp([](double x) { return std::asinh(x); })}},
          {"acosh", "(x)", "", {cpp([](double x) { return std::acosh(x); })}},
          {"atanh", "(x)", "", {cpp([](double x) { return std::atanh(within_one(x)); })}},
          {"degrees", "(radians)", "", {cpp([](double x) { return x * (180 / pi); })}},
          {"radians", "(degrees)", "", {cpp([](double x) { return x * (pi / 180); })}},
          {"isnan", "(x)", "NULL for NULL", {intrinsic(Intrinsic::IsNan, Type::Bool)}},
          {"isinf", "(x)", "", {intrinsic(Intrinsic::IsInfinite, Type::Bool)}},
          {"isfinite", "(x)", "", {intrinsic(Intrinsic::IsFinite, Type::Bool)}},
      }};
}

}  // namespace weir

// SQL's bitwise operators, and the functions that write binary and hexadecimal text.
#include <bit>
#include <functional>
#include <iterator>

#include <fmt/core.h>

#include "functions/declare_function.hpp"

namespace weir {
namespace {

using namespace declaring;

template <class Operation>
std::vector<Overload> bit_by_bit() {
  return {cpp([](Int a, Int b) -> Int { return Operation()(a, b); }),
          cpp([](Long a, Long b) -> Long { return Operation()(a, b); })};
}

template <class Integer>
Integer shifted_left(Integer x, Integer places) {
  if (x < 0 || places < 0) throw Error("a negative number in a shift to the left");
  if (x == 0) return 0;
  if (places >= std::countl_zero(static_cast<std::make_unsigned_t<Integer>>(x))) throw Error("overflow");
  return x << places;
}

template <class Integer>
Integer shifted_right(Integer x, Integer places) {
  return places < 0 || places > std::numeric_limits<Integer>::digits ? 0 : x >> places;
}

template <class Integer>
Int bits_set(Integer x) {
  return std::popcount(static_cast<std::make_unsigned_t<Integer>>(x));
}

String digits_of(CallSite& call, fmt::format_string<std::uint64_t> format, Long x) {
  std::string& text = call.new_text();
  fmt::format_to(std::back_inserter(text), format, static_cast<std::uint64_t>(x));
  return text;
}

String hex_of_bytes(CallSite& call, String bytes) {
  std::string& text = call.new_text();
  for (const char byte : bytes)
    fmt::format_to(std::back_inserter(text), "{:02X}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace

FunctionFamily bit_functions() {
  return {"Bits",
          {
              {"&", "a & b", "", bit_by_bit<std::bit_and<>>()},
              {"|", "a | b", "", bit_by_bit<std::bit_or<>>()},
              {"xor", "(a, b)", "`^` is a power", bit_by_bit<std::bit_xor<>>()},
              {"~", "~a", "", {cpp([](Int a) { return ~a; }), cpp([](Long a) { return ~a; })}},
              {"<<",
               "a << b",
               "A row error if either is negative, or on overflow",
               {cpp(shifted_left<Int>), cpp(shifted_left<Long>)}},
              {">>",
               "a >> b",
               "It keeps the sign, but gives 0 unless `b` is the number of a bit",
               {cpp(shifted_right<Int>), cpp(shifted_right<Long>)}},
              {"bit_count", "(a)", "How many are set", {cpp(bits_set<Int>), cpp(bits_set<Long>)}},
              {"bin to_binary", "(a)", "In base 2", {cpp([](CallSite& call, Long x) {
                 return digits_of(call, "{:b}", x);
               })}},
              {"hex to_hex",
               "(a)",
               "In base 16",
               {cpp([](CallSite& call, Long x) { return digits_of(call, "{:X}", x); }), cpp(hex_of_bytes),
                cpp([](CallSite& call, Blob blob) { return hex_of_bytes(call, blob.bytes); })}},
          }};
}

}  // namespace weir

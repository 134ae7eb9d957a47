// WEIR_FIELDS, the macro that maps a struct's members to a stream's columns.
#pragma once

#include <tuple>

#include "weir/detail/members.hpp"

/// Names the members of a struct that stand for columns, up to 256 of them. Write it in the struct's
/// namespace or in the global one.
///
/// A member is a bool, std::int32_t, std::int64_t, double, std::string_view, std::string, weir::Timestamp,
/// weir::Interval or weir::Decimal; for a blob, a std::span<const std::byte> or a std::vector<std::byte>; for
/// a tuple, another such struct; for a list, a std::vector. Each may be a std::optional.
#define WEIR_FIELDS(Struct, ...)                                                   \
  [[maybe_unused]] constexpr auto weir_fields(::WeirFieldsOf<Struct>) {            \
    return std::tuple{WEIR_DETAIL_SCAN(WEIR_DETAIL_MEMBERS(Struct, __VA_ARGS__))}; \
  }

// A macro cannot call itself, so each member leaves a call behind for the next scan.
// NOLINTBEGIN(bugprone-macro-parentheses): it expands to a list.
#define WEIR_DETAIL_MEMBERS(Struct, name, ...)             \
  ::weir::detail::Member<&Struct::name>{#name} __VA_OPT__( \
      , WEIR_DETAIL_MORE WEIR_DETAIL_PARENTHESES(Struct, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
#define WEIR_DETAIL_MORE() WEIR_DETAIL_MEMBERS
#define WEIR_DETAIL_PARENTHESES ()
#define WEIR_DETAIL_SCAN(...) WEIR_DETAIL_64(WEIR_DETAIL_64(WEIR_DETAIL_64(WEIR_DETAIL_64(__VA_ARGS__))))
#define WEIR_DETAIL_64(...) WEIR_DETAIL_16(WEIR_DETAIL_16(WEIR_DETAIL_16(WEIR_DETAIL_16(__VA_ARGS__))))
#define WEIR_DETAIL_16(...) WEIR_DETAIL_4(WEIR_DETAIL_4(WEIR_DETAIL_4(WEIR_DETAIL_4(__VA_ARGS__))))
#define WEIR_DETAIL_4(...) WEIR_DETAIL_1(WEIR_DETAIL_1(WEIR_DETAIL_1(WEIR_DETAIL_1(__VA_ARGS__))))
#define WEIR_DETAIL_1(...) __VA_ARGS__

// SQL's list functions.
#include "functions/scalar/list_functions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include <fmt/core.h>

#include "base/text.hpp"
#include "functions/aggregate/moments.hpp"
#include "functions/scalar/unicode.hpp"
#include "schema/row_order.hpp"

namespace weir {
namespace {

using namespace declaring;
using AnyList = List<Element>;

std::int64_t order_of(const AnyList& list, Element a, Element b) {
  return compare_values(list.column(), a.row, b.row);
}

std::optional<Int> position_in(AnyList list, Element value) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (order_of(list, list[i], value) == 0) return static_cast<Int>(i + 1);
  }
  return std::nullopt;
}

std::optional<bool> contains_element(CallSite& call, AnyList list, Element value) {
  return call.arguments()[1].is_null() ? std::nullopt : std::optional(position_in(list, value).has_value());
}

template <class Positions>
NewList<Element> elements_at(CallSite& call, const AnyList& list, const Positions& positions) {
  NewList<Element> chosen(call);
  for (const std::size_t position : positions) chosen.add(list[position]);
  return chosen;
}

std::vector<std::size_t>& positions_in(CallSite& call, const AnyList& list) {
  std::vector<std::size_t>& positions = call.new_positions();
  positions.resize(list.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::vector<std::size_t>& sorted_positions(CallSite& call, const AnyList& list, SortOrder order = {}) {
  std::vector<std::size_t>& positions = positions_in(call, list);
  std::ranges::sort(positions, [&](std::size_t a, std::size_t b) {
    const std::int64_t sign = compare_in_order(list.column(), order, list[a].row, list[b].row);
    return sign != 0 ? sign < 0 : a < b;
  });
  return positions;
}

/// Returns the position of the first occurrence of each non-NULL value, sorted by value.
std::vector<std::size_t>& distinct_positions(CallSite& call, const AnyList& list) {
  std::vector<std::size_t>& positions = sorted_positions(call, list);
  std::erase_if(positions, [&](std::size_t at) { return list.is_null(at); });
  const auto are_equal = [&](std::size_t a, std::size_t b) { return order_of(list, list[a], list[b]) == 0; };
  positions.erase(std::ranges::unique(positions, are_equal).begin(), positions.end());
  return positions;
}

NewList<Element> distinct(CallSite& call, AnyList list) {
  std::vector<std::size_t>& positions = distinct_positions(call, list);
  std::ranges::sort(positions);
  return elements_at(call, list, positions);
}

NewList<Element> reversed(CallSite& call, AnyList list) {
  std::vector<std::size_t>& positions = positions_in(call, list);
  std::ranges::reverse(positions);
  return elements_at(call, list, positions);
}

bool is_second_word(String given, String first, String second) {
  if (equal_ignoring_case(given, first) || equal_ignoring_case(given, second))
    return equal_ignoring_case(given, second);
  throw Error(fmt::format("'{}' is neither '{}' nor '{}'", excerpt(given), first, second));
}

struct Direction {
  explicit Direction(String word) : is_descending(is_second_word(word, "ASC", "DESC")) {}
  bool is_descending;
};

struct PlaceOfNulls {
  explicit PlaceOfNulls(String words) : is_first(is_second_word(words, "NULLS LAST", "NULLS FIRST")) {}
  bool is_first;
};

NewList<Element> sorted(CallSite& call, AnyList list, const Direction& direction, const PlaceOfNulls& nulls) {
  return elements_at(call, list, sorted_positions(call, list, {direction.is_descending, nulls.is_first}));
}

template <Extremum kExtremum>
std::optional<Element> extreme(AnyList list) {
  constexpr bool kIsMax = kExtremum == Extremum::Max;
  std::optional<Element> best;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) continue;
    const Column& column = list.column();
    if (column.type == Type::Double && std::isnan(column.place.load<double>(list[i].row.bytes)))
      return list[i];
    if (!best || order_of(list, kIsMax ? list[i] : *best, kIsMax ? *best : list[i]) > 0) best = list[i];
  }
  return best;
}

template <class Number, class Sum>
std::optional<Number> sum_of(List<Number> list) {
  std::optional<Sum> sum;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!list.is_null(i)) sum = sum.value_or(0) + list[i];
  }
  if (std::is_integral_v<Number> && sum && *sum != static_cast<Number>(*sum)) throw Error("long overflow");
  return sum;
}

std::optional<Element> exact_sum(CallSite& call, AnyList list) {
  std::optional<Int128> sum;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) continue;
    Int128 next = 0;
    if (__builtin_add_overflow(sum.value_or(0), list.column().load_decimal(list[i].row.bytes), &next))
      throw Error("decimal overflow");
    sum = next;
  }
  if (!sum) return std::nullopt;
  if (!has_at_most_digits(kMaxDecimalDigits, *sum)) throw Error("decimal overflow");
  const RowLayout& layout = call.result().layout;
  std::byte* row = call.context().arena.allocate(layout.size());
  std::memset(row, 0, layout.size());
  layout[0].store_decimal(row, *sum);
  return Element{row};
}

std::optional<double> product(List<double> list) {
  std::optional<double> result;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!list.is_null(i)) result = result.value_or(1) * list[i];
  }
  return result;
}

template <AggregateKind kKind>
std::optional<double> variance_or_stddev(List<double> list) {
  Moments<1> moments;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!list.is_null(i)) moments.merge(Moments<1>::of({list[i]}));
  }
  return moments.count == 0 ? std::nullopt : moments.statistic(kKind);
}

std::optional<double> median(CallSite& call, List<double> list) {
  std::vector<std::size_t>& positions = call.new_positions();
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) continue;
    if (std::isnan(list[i])) return list[i];
    positions.push_back(i);
  }
  if (positions.empty()) return std::nullopt;
  std::ranges::sort(positions, {}, [&](std::size_t at) { return list[at]; });
  return std::midpoint(list[positions[(positions.size() - 1) / 2]], list[positions[positions.size() / 2]]);
}

Long count_of_values(AnyList list) {
  Long count = 0;
  for (std::size_t i = 0; i < list.size(); ++i) count += list.is_null(i) ? 0 : 1;
  return count;
}

double dot_product(List<double> a, List<double> b) {
  if (a.size() != b.size()) throw Error("the lists differ in length");
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a.is_null(i) || b.is_null(i)) throw Error("a list holds a NULL");
    sum += a[i] * b[i];
  }
  return sum;
}

std::optional<String> join_elements(CallSite& call, List<String> list, String separator) {
  std::string& text = call.new_text();
  bool has_value = false;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) continue;
    text.append(std::exchange(has_value, true) ? separator : "").append(list[i]);
    check_text_size(text.size());
  }
  return has_value || list.size() == 0 ? std::optional<String>(text) : std::nullopt;
}

enum class SeriesStop { Exclusive, Inclusive };

template <SeriesStop kStop>
NewList<Long> series(CallSite& call, Long start, Long stop, Long step) {
  constexpr bool kIncludesStop = kStop == SeriesStop::Inclusive;
  NewList<Long> numbers(call);
  for (Int128 at = start; step != 0 && (at == stop ? kIncludesStop : (at < stop) == (step > 0)); at += step)
    numbers.add(low_half(at));
  return numbers;
}

template <SeriesStop kStop>
std::vector<Overload> series_overloads() {
  return {cpp([](CallSite& call, Long stop) { return series<kStop>(call, 0, stop, 1); }),
          cpp(series<kStop>, {Long{1}})};
}

String characters_from_to(String text, Long first, Long last) {
  const Int128 length = first < 0 || last < 0 ? characters_in(text) : 0;
  return characters_between(text, first < 0 ? length + first : Int128{first} - 1,
                            last < 0 ? length + last + 1 : last);
}

}  // namespace

NewList<Element> concat_lists(CallSite& call, Rest<Operand::Form::List> /*lists*/) {
  NewList<Element> all(call);
  for (std::size_t argument = 0; argument < call.arguments().size(); ++argument) {
    const auto list = SqlTypeTraits<std::optional<AnyList>>::read(call, argument);
    for (std::size_t i = 0; list && i < list->size(); ++i) all.add((*list)[i]);
  }
  return all;
}

const Overload& sum_of_decimal_list() {
  static const Overload overload = cpp(exact_sum);
  return overload;
}

FunctionFamily list_functions() {
  const Operand index{Type::Long};
  const Value nulls_last = std::string("NULLS LAST");
  return {
      "Lists",
      {
          {"unnest", "(list)", "A row for each element"},
          {"list_extract array_extract",
           "(list, i)",
           "Also `list[i]`. A negative `i` counts from the end",
           {sql({kAnyList, index}, "a[b]"),
            cpp([](String text, Long i) { return characters_from_to(text, i, i); })}},
          {"list_slice array_slice",
           "(list, first, last)",
           "Also `list[first:last]`, with both ends",
           {sql({kAnyList, index, index}, "a[b:c]"), cpp(characters_from_to)}},
          {"list_first", "(list)", "", {sql({kAnyList}, "a[1]")}},
          {"list_last", "(list)", "", {sql({kAnyList}, "a[-1]")}},
          {"list_position list_indexof array_position array_indexof",
           "(list, x)",
           "Where it first stands, or NULL. It also finds a NULL",
           {cpp(position_in)}},
          {"list_contains list_has array_contains array_has",
           "(list, x)",
           "Also `x IN list`",
           {cpp(contains_element)}},
          {"list_has_any array_has_any",
           "(a, b)",
           "Whether they share a value",
           {sql({kAnyList, kAnyList}, "list_unique(a || b) < list_unique(a) + list_unique(b)")}},
          {"list_has_all array_has_all",
           "(a, b)",
           "Whether `a` has every value of `b`",
           {sql({kAnyList, kAnyList}, "list_unique(a || b) = list_unique(a)")}},
          {"list_concat list_cat array_concat array_cat",
           "(a, ...)",
           "A NULL counts as an empty list, as in `list_append` and `list_prepend`",
           {cpp(concat_lists)}},
          {"list_append array_append",
           "(list, x)",
           "",
           {sql({kAnyList, kAnyElement}, "list_concat(a, [b])")}},
          {"list_prepend array_prepend",
           "(x, list)",
           "",
           {sql({kAnyElement, kAnyList}, "list_concat([a], b)")}},
          {"list_reverse array_reverse", "(list)", "", {cpp(reversed)}},
          {"list_sort array_sort",
           "(list[, 'DESC'[, 'NULLS FIRST']])",
           "",
           {cpp(sorted, {std::string("ASC"), nulls_last})}},
          {"list_reverse_sort array_reverse_sort", "(list)", "", {sql({kAnyList}, "list_sort(a, 'DESC')")}},
          {"list_distinct array_distinct", "(list)", "The first of each value, and no NULL", {cpp(distinct)}},
          {"list_unique array_unique",
           "(list)",
           "How many values differ, not counting NULL",
           {cpp([](CallSite& call, AnyList list) -> Long {
             return std::ssize(distinct_positions(call, list));
           })}},
          {"list_count", "(list)", "Of those that are not NULL", {cpp(count_of_values)}},
          {"list_min", "(list)", "", {cpp(extreme<Extremum::Min>)}},
          {"list_max", "(list)", "", {cpp(extreme<Extremum::Max>)}},
          {"list_sum",
           "(list)",
           "Decimals stay exact, with 38 digits",
           {cpp(sum_of<Long, Int128>), cpp(sum_of<double, double>)}},
          {"list_avg", "(list)", "", {sql({{Type::list(Type::Double)}}, "list_sum(a) / list_count(a)")}},
          {"list_product", "(list)", "", {cpp(product)}},
          {"list_median", "(list)", "", {cpp(median)}},
          {"list_var_samp", "(list)", "", {cpp(variance_or_stddev<AggregateKind::VarSamp>)}},
          {"list_var_pop", "(list)", "", {cpp(variance_or_stddev<AggregateKind::VarPop>)}},
          {"list_stddev_samp", "(list)", "", {cpp(variance_or_stddev<AggregateKind::StddevSamp>)}},
          {"list_stddev_pop", "(list)", "", {cpp(variance_or_stddev<AggregateKind::StddevPop>)}},
          {"list_dot_product list_inner_product", "(a, b)", "The sum of the products", {cpp(dot_product)}},
          {"array_to_string",
           "(list, separator)",
           "Its values as text, or NULL if it has only NULLs",
           {cpp(join_elements), sql({kAnyList, {Type::String}}, "array_to_string(a::string[], b)")}},
          {"range", "([start, ]stop[, step])", "From `start`, or 0, up to before `stop`",
           series_overloads<SeriesStop::Exclusive>()},
          {"generate_series", "([start, ]stop[, step])", "From `start`, or 0, up to and with `stop`",
           series_overloads<SeriesStop::Inclusive>()},
      }};
}

}  // namespace weir

#include "schema/row_order.hpp"

#include <algorithm>
#include <cmath>

#include "schema/packed_list.hpp"

namespace weir {
namespace {

template <class T>
std::int64_t order_of(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

template <class T>
std::int64_t compare_as(const Place& place, RowRef a, RowRef b) {
  return order_of(place.load<T>(a.bytes), place.load<T>(b.bytes));
}

}  // namespace

std::int64_t compare_values(const Column& column, RowRef a, RowRef b) {
  const Place& place = column.place;
  if (place.is_null(a.bytes) || place.is_null(b.bytes))
    return order_of(place.is_null(a.bytes), place.is_null(b.bytes));
  switch (column.type.kind()) {
    case Type::Bool: return compare_as<bool>(place, a, b);
    case Type::Int: return compare_as<std::int32_t>(place, a, b);
    case Type::Decimal: return order_of(column.load_decimal(a.bytes), column.load_decimal(b.bytes));
    case Type::String:
    case Type::Blob: return a.text(place).view().compare(b.text(place).view());
    case Type::List: return compare_lists(column.elements.get(), a.text(place).data, b.text(place).data);
    case Type::Double: {
      const auto nans =
          order_of(std::isnan(place.load<double>(a.bytes)), std::isnan(place.load<double>(b.bytes)));
      return nans != 0 ? nans : compare_as<double>(place, a, b);
    }
    case Type::Tuple: break;
    default: return compare_as<std::int64_t>(place, a, b);
  }
  for (const Column& member : column.members) {
    if (const std::int64_t order = compare_values(member, a, b); order != 0) return order;
  }
  return 0;
}

std::int64_t compare_lists(const RowLayout* elements, const char* a, const char* b) noexcept {
  const ListElements first(*elements, a);
  const ListElements second(*elements, b);
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (const std::int64_t order = compare_values((*elements)[0], first[i], second[i]); order != 0)
      return order;
  }
  return order_of(first.size(), second.size());
}

std::int64_t compare_in_order(const Column& column, SortOrder order, RowRef a, RowRef b) {
  const bool has_null = column.place.is_null(a.bytes) || column.place.is_null(b.bytes);
  const std::int64_t sign = compare_values(column, a, b);
  return (has_null ? order.has_nulls_first : order.is_descending) ? -sign : sign;
}

std::int64_t compare_rows(const SortKeys& keys, const std::byte* a, const std::byte* b) {
  for (const auto& [column, order, has_nans_first] : keys) {
    const auto is_nan = [&](const std::byte* row) { return std::isnan(column.place.load<double>(row)); };
    if (has_nans_first && is_nan(a) != is_nan(b)) return is_nan(a) ? -1 : 1;
    if (const std::int64_t sign = compare_in_order(column, order, a, b); sign != 0) return sign;
  }
  return 0;
}

}  // namespace weir

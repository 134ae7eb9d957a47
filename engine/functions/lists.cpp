#include "functions/lists.hpp"

#include <algorithm>
#include <cmath>

#include "schema/packed_list.hpp"

namespace weir::helpers {
namespace {

template <class T>
std::int64_t order_of(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

template <class T>
std::int64_t compare_as(const Place& place, RowRef a, RowRef b) {
  return order_of(place.load<T>(a.bytes), place.load<T>(b.bytes));
}

std::int64_t compare_parts(const Column& part, RowRef a, RowRef b) {
  const Place& place = part.place;
  if (place.is_null(a.bytes) || place.is_null(b.bytes))
    return order_of(place.is_null(a.bytes), place.is_null(b.bytes));
  switch (part.type.kind()) {
    case Type::Tuple: return 0;
    case Type::Bool: return compare_as<bool>(place, a, b);
    case Type::Int: return compare_as<std::int32_t>(place, a, b);
    case Type::Decimal: return order_of(part.load_decimal(a.bytes), part.load_decimal(b.bytes));
    case Type::String:
    case Type::Blob: return a.text(place).view().compare(b.text(place).view());
    case Type::List: return compare_lists(part.elements.get(), a.text(place).data, b.text(place).data);
    case Type::Double: {
      const auto nans =
          order_of(std::isnan(place.load<double>(a.bytes)), std::isnan(place.load<double>(b.bytes)));
      return nans != 0 ? nans : compare_as<double>(place, a, b);
    }
    default: return compare_as<std::int64_t>(place, a, b);
  }
}

void make_canonical(const RowLayout& layout, const char* list) {
  const ListElements elements(layout, list);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const RowRef element = elements[i];
    for (const Column& part : layout.parts()) {
      if (part.place.is_null(element.bytes)) continue;
      if (part.elements) make_canonical(*part.elements, element.text(part.place).data);
      if (part.type != Type::Double) continue;
      const auto value = part.place.load<double>(element.bytes);
      part.place.store(const_cast<std::byte*>(element.bytes),
                       std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);
    }
  }
}

}  // namespace

bool make_list(KernelContext* context, const RowLayout* layout, const std::byte* rows,
               std::size_t count) noexcept {
  const auto list = pack_list(*layout, ElementRows{rows, layout->size()}, 0, count, context->arena);
  context->text_result = list.value_or(Text{});
  return list.has_value();
}

void slice_list(KernelContext* context, const RowLayout* layout, const char* list, std::int64_t first,
                std::int64_t last) noexcept {
  const ListElements elements(*layout, list);
  const auto size = static_cast<std::int64_t>(elements.size());
  const std::int64_t begin = std::clamp<std::int64_t>(first < 0 ? size + first : first - 1, 0, size);
  const std::int64_t end = std::clamp(last < 0 ? size + last + 1 : last, begin, size);
  context->text_result = *pack_list(*layout, elements, begin, end, context->arena);
}

std::int64_t compare_lists(const RowLayout* layout, const char* a, const char* b) noexcept {
  const ListElements first(*layout, a);
  const ListElements second(*layout, b);
  for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    for (const Column& part : layout->parts()) {
      if (const std::int64_t order = compare_parts(part, first[i], second[i]); order != 0) return order;
    }
  }
  return order_of(first.size(), second.size());
}

void canonical_list(KernelContext* context, const RowLayout* layout, const char* list,
                    std::size_t size) noexcept {
  context->text_result = Text::of(context->arena.copy({list, size}));
  make_canonical(*layout, context->text_result.data);
}

}  // namespace weir::helpers

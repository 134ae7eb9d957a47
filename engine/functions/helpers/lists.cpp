#include "functions/helpers/lists.hpp"

#include <algorithm>
#include <cmath>

#include "schema/packed_list.hpp"

namespace weir::helpers {
namespace {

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
  context->text_result = pack_list(*layout, elements, begin, end, context->arena).value_or(Text{});
}

void canonical_list(KernelContext* context, const RowLayout* layout, const char* list,
                    std::size_t size) noexcept {
  context->text_result = Text::of(context->arena.copy({list, size}));
  make_canonical(*layout, context->text_result.data);
}

}  // namespace weir::helpers

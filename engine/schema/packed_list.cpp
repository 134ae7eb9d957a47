#include "schema/packed_list.hpp"

#include "base/memory/budget.hpp"

namespace weir {

template <class Elements>
std::optional<Text> pack_list(const RowLayout& layout, const Elements& elements, std::size_t begin,
                              std::size_t end, Arena& arena) {
  std::size_t used = kListHeaderSize + (end - begin) * layout.size();
  std::size_t size = used;
  for (std::size_t i = begin; i < end; ++i) {
    for (const Place& place : layout.strings())
      size += place.is_null(elements[i].bytes) ? 0 : elements[i].text(place).size;
  }
  if (size > kMaxListBytes || !Budget::can_allocate(size)) return std::nullopt;
  std::byte* const list = arena.allocate(size);
  char* const characters = reinterpret_cast<char*>(list);
  std::memset(list, 0, used);
  Place{}.store(list, std::uint64_t{end - begin});

  std::byte* row = list + kListHeaderSize;
  for (std::size_t i = begin; i < end; ++i, row += layout.size()) {
    const RowRef element = elements[i];
    for (const Column& part : layout.parts()) {
      const Place& place = part.place;
      if (place.is_null(element.bytes)) {
        place.set_null(row, true);
      } else if (part.type.is_bytes()) {
        const std::string_view text = element.text(place).view();
        place.store(row, Text{std::bit_cast<const char*>(used), text.size()});
        used += text.copy(characters + used, text.size());
      } else {
        copy_value(row + place.offset, element.bytes + place.offset, part.type.width());
      }
    }
  }
  return Text{characters, size};
}

template std::optional<Text> pack_list(const RowLayout&, const ListElements&, std::size_t, std::size_t,
                                       Arena&);
template std::optional<Text> pack_list(const RowLayout&, const ElementRows&, std::size_t, std::size_t,
                                       Arena&);

void unpack_element(const RowLayout& layout, RowRef element, std::byte* row) {
  std::memcpy(row, element.bytes, layout.size());
  for (const Place& place : layout.strings()) place.store(row, element.text(place));
}

}  // namespace weir

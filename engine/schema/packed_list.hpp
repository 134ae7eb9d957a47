// The in-memory format of a list value.
//
// A list is one run of bytes: its length as a word, a row for each element, and then the bytes that those
// rows point to. Pointers are offsets from the list's start, so state, channels and keys treat a list like a
// string. Unused bytes are zero, so equal lists have equal bytes, except for the signs of zeros and the bits
// of NaNs.
#pragma once

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

constexpr std::size_t kListHeaderSize = sizeof(std::uint64_t);
constexpr std::size_t kMaxListBytes = std::size_t{256} << 20U;
constexpr std::string_view kListTooLarge = "the list is larger than 256 MiB, which is the limit";

/// A view of the elements of a packed list.
class ListElements {
 public:
  ListElements(const RowLayout& layout, const char* list) : list_(list), row_size_(layout.size()) {}

  std::size_t size() const { return Place{}.load<std::uint64_t>(bytes()); }
  RowRef operator[](std::size_t index) const {
    return {bytes() + kListHeaderSize + index * row_size_, list_};
  }

 private:
  const std::byte* bytes() const { return reinterpret_cast<const std::byte*>(list_); }

  const char* list_;
  std::size_t row_size_;
};

/// A view of elements that are not packed yet: an array of ordinary rows.
struct ElementRows {
  const std::byte* first;
  std::size_t row_size;

  RowRef operator[](std::size_t index) const { return first + index * row_size; }
};

/// Packs elements `begin` to `end` of a ListElements or an ElementRows. Returns nullopt if the list would
/// exceed kMaxListBytes or the thread's Budget.
template <class Elements>
std::optional<Text> pack_list(const RowLayout& layout, const Elements& elements, std::size_t begin,
                              std::size_t end, Arena& arena);

/// Copies the element into `row` as an ordinary row, which borrows its strings from the list.
void unpack_element(const RowLayout& layout, RowRef element, std::byte* row);

}  // namespace weir

// The physical layout of a row: where each column's value and null bit lie.
#pragma once

#include <bit>
#include <limits>
#include <span>
#include <vector>

#include "schema/schema.hpp"
#include "weir/detail/flat_row.hpp"

namespace weir {

using detail::Place;
using detail::RowReceiver;
using detail::Text;

class RowLayout;

/// Points to a row, or to an element of a packed list. In an element, string pointers are offsets from the
/// list's start, which `text` resolves.
struct RowRef {
  RowRef(const std::byte* row, const char* list = nullptr)
      : bytes(row), origin(std::bit_cast<std::uintptr_t>(list)) {}

  Text text(const Place& place) const {
    const auto held = place.load<Text>(bytes);
    return {std::bit_cast<const char*>(std::bit_cast<std::uintptr_t>(held.data) + origin), held.size};
  }

  const std::byte* bytes;
  std::uintptr_t origin;
};

/// A field and its place in a row. The bytes of a NULL value are undefined.
struct Column : Field {
  Place place;
  /// The column's full name within the row: `old.position`, `legs[].price`.
  std::string path = {};
  /// A tuple's members, which lie in the same row. They are all NULL when the tuple is, so reading `a.b.c`
  /// needs only one null bit.
  std::vector<Column> members = {};
  /// How a list's elements are laid out.
  std::shared_ptr<const RowLayout> elements = {};

  Value read(RowRef row) const;
  /// The row borrows any bytes from `value`.
  void write(std::byte* row, const Value& value) const;

  Int128 load_decimal(const std::byte* row) const {
    return type.is_wide_decimal() ? place.load<Int128>(row) : place.load<std::int64_t>(row);
  }
  void store_decimal(std::byte* row, Int128 units) const {
    type.is_wide_decimal() ? place.store(row, units) : place.store(row, low_half(units));
  }
};

/// An entry of `picks` (see RowLayout::view) for a tuple that only groups existing columns. Such a tuple has
/// no part in the underlying row, and is never NULL.
constexpr std::size_t kGrouping = std::numeric_limits<std::size_t>::max();

/// A row is flat: a null bit for each part, then the parts at fixed offsets. A bool is one byte, an int is
/// an int32_t, a wide decimal is an Int128, strings, blobs and lists are a Text, and the rest have eight
/// bytes. Rows are aligned to 8, and so is their size.
class RowLayout {
 public:
  RowLayout() = default;
  /// The first `header_size` bytes are reserved for whoever stores the row.
  explicit RowLayout(const Schema& schema, std::size_t header_size = 0);
  RowLayout(std::vector<Column> columns, std::size_t size);

  /// A layout that reads the same rows as `schema`, with no copying: part i of `schema` is part `picks[i]` of
  /// this layout.
  RowLayout view(const Schema& schema, const std::vector<std::size_t>& picks) const;

  const std::vector<Column>& columns() const { return columns_; }
  const Column& operator[](std::size_t index) const { return columns_[index]; }
  const std::vector<Column>& parts() const { return parts_; }
  std::size_t size() const { return size_; }
  /// The parts that point to bytes outside the row: strings, blobs and lists.
  const std::vector<Place>& strings() const { return strings_; }
  Schema schema() const { return {columns_.begin(), columns_.end()}; }

  std::vector<Value> read(const std::byte* row) const;
  /// Writes one value to each column, and ignores any further values. The row borrows its strings from
  /// `values`.
  void write(std::byte* row, std::span<const Value> values) const;
  /// Sets each column to its DEFAULT, else NULL. The row borrows strings from this layout.
  void write_defaults(std::byte* row) const;

 private:
  template <class NextPlace>
  static std::vector<Column> lay_out(const Schema& schema, const std::string& path, NextPlace& next_place);
  static RowLayout packed(const Schema& schema, std::size_t header_size, const std::string& path);
  void add_parts(const std::vector<Column>& columns);

  std::vector<Column> columns_;
  std::vector<Column> parts_;
  std::vector<Place> strings_;
  std::size_t size_ = 0;
};

/// Copies a value of that width, and leaves the null bit as it is.
inline void copy_value(std::byte* to, const std::byte* from, std::uint32_t width) {
  switch (width) {
    case 0: break;
    case 1: std::memcpy(to, from, 1); break;
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, 16);
  }
}

/// Copies each of `columns` to the column of `targets` in the same position, which must have the same type.
/// Strings are not copied, so both rows point to the same bytes.
void copy_columns(std::span<const Column> columns, const std::byte* from, const std::vector<Column>& targets,
                  std::byte* to);

}  // namespace weir

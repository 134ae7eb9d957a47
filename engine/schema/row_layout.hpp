#pragma once

#include <span>
#include <vector>

#include <weir/detail/flat_row.hpp>

#include "schema/schema.hpp"

namespace weir {

using detail::Place;
using detail::RowReceiver;
using detail::Text;

/// A field and its place in a row. The bytes of a NULL mean nothing.
struct Column : Field {
  Place place;

  Value read(const std::byte* row) const;
  /// The row borrows a string from `value`.
  void write(std::byte* row, const Value& value) const;
};

/// A row is flat: null bits, then fields at fixed offsets. A bool is one byte, an int is an int32_t, a
/// string is a Text, and the rest have eight bytes. Rows are aligned to 8, and so is their size.
class RowLayout {
 public:
  RowLayout() = default;
  /// The first `header_size` bytes are left to whoever keeps the row.
  explicit RowLayout(const Schema& schema, std::size_t header_size = 0);
  RowLayout(std::vector<Column> columns, std::size_t size);

  /// The same rows seen through other fields, each standing for the column that `picks` gives.
  RowLayout view(const Schema& schema, const std::vector<std::size_t>& picks) const;

  const std::vector<Column>& columns() const { return columns_; }
  const Column& operator[](std::size_t index) const { return columns_[index]; }
  std::size_t size() const { return size_; }
  const std::vector<Place>& strings() const { return strings_; }
  Schema schema() const { return {columns_.begin(), columns_.end()}; }

  std::vector<Value> read(const std::byte* row) const;
  /// Takes the first of `values`, from which the row borrows its strings.
  void write(std::byte* row, std::span<const Value> values) const;

  /// Gives each column its DEFAULT, else NULL. The row borrows strings from this layout.
  void write_defaults(std::byte* row) const;

 private:
  void find_strings();

  std::vector<Column> columns_;
  std::vector<Place> strings_;
  std::size_t size_ = 0;
};

}  // namespace weir

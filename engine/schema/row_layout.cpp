#include "schema/row_layout.hpp"

#include <algorithm>

#include "base/arena.hpp"

namespace weir {

Value Column::read(const std::byte* row) const {
  if (place.is_null(row)) return {};
  switch (type.kind()) {
    case Type::Bool: return std::int64_t{place.load<bool>(row) ? 1 : 0};
    case Type::Int: return std::int64_t{place.load<std::int32_t>(row)};
    case Type::Double: return place.load<double>(row);
    case Type::String: return std::string(place.load<Text>(row).view());
    default: return place.load<std::int64_t>(row);
  }
}

void Column::write(std::byte* row, const Value& value) const {
  place.set_null(row, is_null(value));
  if (is_null(value)) return;
  switch (type.kind()) {
    case Type::Bool: return place.store(row, std::get<std::int64_t>(value) != 0);
    case Type::Int: return place.store(row, static_cast<std::int32_t>(std::get<std::int64_t>(value)));
    case Type::Double: return place.store(row, std::get<double>(value));
    case Type::String: return place.store(row, Text::of(std::get<std::string>(value)));
    default: return place.store(row, std::get<std::int64_t>(value));
  }
}

RowLayout::RowLayout(const Schema& schema, std::size_t header_size) {
  detail::RowPacker packer(schema.size(), header_size);
  for (const Field& field : schema) columns_.push_back({field, packer.add(field.type.width())});
  size_ = packer.size();
  find_strings();
}

RowLayout::RowLayout(std::vector<Column> columns, std::size_t size)
    : columns_(std::move(columns)), size_(size) {
  find_strings();
}

RowLayout RowLayout::view(const Schema& schema, const std::vector<std::size_t>& picks) const {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < picks.size(); ++i) columns.push_back({schema[i], columns_[picks[i]].place});
  return {std::move(columns), size_};
}

std::vector<Value> RowLayout::read(const std::byte* row) const {
  std::vector<Value> values;
  for (const Column& column : columns_) values.push_back(column.read(row));
  return values;
}

void RowLayout::write(std::byte* row, std::span<const Value> values) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].write(row, values[i]);
}

void RowLayout::write_defaults(std::byte* row) const {
  for (const Column& column : columns_) column.write(row, column.default_value);
}

void RowLayout::find_strings() {
  for (const Column& column : columns_) {
    if (column.type == Type::String) strings_.push_back(column.place);
  }
}

}  // namespace weir

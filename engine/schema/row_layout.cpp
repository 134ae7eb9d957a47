#include "schema/row_layout.hpp"

#include <algorithm>

namespace weir {

Value Column::read(RowRef row) const {
  if (place.is_null(row.bytes)) return {};
  if (type.is_bytes()) return std::string(row.text(place).view());
  switch (type.kind()) {
    case Type::Bool: return std::int64_t{place.load<bool>(row.bytes) ? 1 : 0};
    case Type::Int: return std::int64_t{place.load<std::int32_t>(row.bytes)};
    case Type::Decimal: return DecimalValue{load_decimal(row.bytes)};
    case Type::Double: return place.load<double>(row.bytes);
    case Type::Tuple: break;
    default: return place.load<std::int64_t>(row.bytes);
  }
  TupleValue tuple;
  for (const Column& member : members) tuple.members.push_back(member.read(row));
  return tuple;
}

void Column::write(std::byte* row, const Value& value) const {
  place.set_null(row, is_null(value));
  for (std::size_t i = 0; i < members.size(); ++i)
    members[i].write(row, is_null(value) ? value : std::get<TupleValue>(value).members[i]);
  if (is_null(value)) return;
  if (type.is_bytes()) return place.store(row, Text::of(std::get<std::string>(value)));
  switch (type.kind()) {
    case Type::Bool: return place.store(row, std::get<std::int64_t>(value) != 0);
    case Type::Int: return place.store(row, static_cast<std::int32_t>(std::get<std::int64_t>(value)));
    case Type::Decimal: return store_decimal(row, std::get<DecimalValue>(value).units);
    case Type::Double: return place.store(row, std::get<double>(value));
    case Type::Tuple: return;
    default: return place.store(row, std::get<std::int64_t>(value));
  }
}

template <class NextPlace>
std::vector<Column> RowLayout::lay_out(const Schema& schema, const std::string& path, NextPlace& next_place) {
  std::vector<Column> columns;
  for (const Field& field : schema) {
    Column column{field, next_place(field.type), path + field.name};
    if (field.type == Type::Tuple)
      column.members = lay_out(field.type.members(), column.path + ".", next_place);
    if (field.type == Type::List)
      column.elements =
          std::make_shared<const RowLayout>(packed(field.type.members(), 0, column.path + "[]"));
    columns.push_back(std::move(column));
  }
  return columns;
}

RowLayout RowLayout::packed(const Schema& schema, std::size_t header_size, const std::string& path) {
  detail::RowPacker packer(count_parts(schema), header_size);
  const auto next_place = [&](const Type& type) { return packer.add(type.width()); };
  std::vector<Column> columns = lay_out(schema, path, next_place);
  return {std::move(columns), packer.size()};
}

RowLayout::RowLayout(const Schema& schema, std::size_t header_size)
    : RowLayout(packed(schema, header_size, "")) {}

RowLayout::RowLayout(std::vector<Column> columns, std::size_t size)
    : columns_(std::move(columns)), size_(size) {
  add_parts(columns_);
}

RowLayout RowLayout::view(const Schema& schema, const std::vector<std::size_t>& picks) const {
  auto next_place = [&, pick = picks.begin()](const Type&) mutable {
    const std::size_t part = *pick++;
    return part == kGrouping ? Place{} : parts_[part].place;
  };
  return {lay_out(schema, "", next_place), size_};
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

void RowLayout::add_parts(const std::vector<Column>& columns) {
  for (const Column& column : columns) {
    parts_.push_back(column);
    // A view may show one string twice, but the string must be copied and released only once.
    if (column.type.is_bytes() && std::ranges::count(strings_, column.place.offset, &Place::offset) == 0)
      strings_.push_back(column.place);
    add_parts(column.members);
  }
}

void copy_columns(std::span<const Column> columns, const std::byte* from, const std::vector<Column>& targets,
                  std::byte* to) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    targets[i].place.set_null(to, column.place.is_null(from));
    copy_value(to + targets[i].place.offset, from + column.place.offset, column.type.width());
    copy_columns(column.members, from, targets[i].members, to);
  }
}

}  // namespace weir

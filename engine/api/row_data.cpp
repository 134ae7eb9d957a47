#include "api/row_data.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/row_order.hpp"
#include "weir/error.hpp"

namespace weir::detail {

Row RowData::row(std::shared_ptr<const RowLayout> layout, std::optional<std::vector<Value>> values) {
  if (!values) {
    values.emplace();
    for (const Column& column : layout->columns()) values->push_back(column.default_value);
  }
  return Row(std::make_unique<RowData>(std::move(layout), std::move(*values)));
}

RowData::RowData(std::shared_ptr<const RowLayout> layout, std::vector<Value> values)
    : layout_(std::move(layout)), values_(std::move(values)), bytes_(layout_->size()) {
  layout_->write(bytes_.data(), values_);
}

RowData::RowData(const RowData& other) : RowData(other.layout_, other.layout_->read(other.bytes())) {
  has_fixed_key_ = other.has_fixed_key_;
}

const Column& RowData::column(FieldRef field) const {
  const std::vector<Column>& columns = layout_->columns();
  if (field.is_index_) {
    if (field.index_ < columns.size()) return columns[field.index_];
    throw Error(
        fmt::format("there is no field {}: the row has {}", field.index_, counted(columns.size(), "field")));
  }
  const auto found = std::ranges::find(columns, field.name_, &Column::name);
  if (found != columns.end()) return *found;
  throw Error(fmt::format("the row has no field '{}'; {}", excerpt(field.name_),
                          suggestion(field.name_, field_names(layout_->schema()))));
}

void RowData::set(const Column& column, const Value& value) {
  changes_.clear();
  start_change(column);
  column.write(draft_.data(), value);
  finish_change();
}

void RowData::match(std::optional<FieldRef> field, StructShape shape) const {
  field ? match_value(shape, column(*field), "field")
        : match_struct(shape, layout(), "the row", StructUse::Subscribe);
}

void RowData::start_change(const Column& column) {
  draft_.resize(bytes_.size());
  column.place.set_null(draft_.data(), false);
  changes_.emplace_back().first = &column;
}

std::byte* RowData::start_change(std::optional<FieldRef> field, StructShape shape) {
  match(field, shape);
  changes_.clear();
  for (const MemberInfo& member : shape.members) start_change(column(field.value_or(member.name)));
  return draft_.data();
}

// The draft may borrow from the old values, so all the new ones are read first.
void RowData::finish_change() {
  for (auto& [column, value] : changes_) {
    if (has_fixed_key_ && column->is_key && compare_values(*column, draft_.data(), bytes_.data()) != 0)
      throw Error(
          fmt::format("'{}' is a key, and a snapshot keeps its key: get the other row, and remove this one",
                      column->name));
    value = column->read(draft_.data());
  }
  for (auto& [column, value] : changes_)
    column->write(bytes_.data(), values_[column - layout_->columns().data()] = std::move(value));
}

}  // namespace weir::detail

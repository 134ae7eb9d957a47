// Implements weir::Row, on top of RowData.
#include <utility>

#include <fmt/core.h>

#include "api/row_data.hpp"
#include "base/text.hpp"
#include "formats/json/json_row.hpp"
#include "formats/value/value_text.hpp"
#include "weir/error.hpp"

namespace weir {

using detail::RowData;
using detail::StructShape;

Row::Row(std::unique_ptr<RowData> data) : data_(std::move(data)) {}
Row::Row(const Row& other) : data_(std::make_unique<RowData>(*other.data_)) {}
Row::Row(Row&& other) noexcept = default;
Row::~Row() = default;

Row& Row::operator=(Row other) noexcept {
  data_ = std::move(other.data_);
  return *this;
}

std::size_t Row::size() const { return data_->layout().columns().size(); }
const std::string& Row::field_name(std::size_t index) const { return data_->column(index).name; }
std::string Row::field_type(FieldRef field) const { return data_->column(field).type.name(); }
std::size_t Row::field_index(std::string_view name) const {
  return &data_->column(name) - data_->layout().columns().data();
}

bool Row::is_null(FieldRef field) const { return data_->column(field).place.is_null(data_->bytes()); }

std::string Row::text(FieldRef field) const {
  std::string text;
  if (!is_null(field)) append_column(text, data_->column(field), data_->bytes());
  return text;
}

std::vector<std::string> Row::texts() const {
  std::vector<std::string> all;
  for (std::size_t i = 0; i < size(); ++i) all.push_back(text(i));
  return all;
}

std::string Row::json() const { return json_row(data_->layout(), data_->bytes()); }

void Row::set_text(FieldRef field, std::string_view text) {
  const Column& column = data_->column(field);
  if (const auto value = parse_value(text, column)) return data_->set(column, *value);
  throw Error(
      fmt::format("field '{}' is {}, and cannot be '{}'", column.name, column.type.name(), excerpt(text)));
}

void Row::set_null(FieldRef field) { data_->set(data_->column(field), {}); }

void Row::set_integer(FieldRef field, Int128 value) {
  const Column& column = data_->column(field);
  if (column.type == Type::Long && value == low_half(value)) return data_->set(column, low_half(value));
  if (column.type.is_number()) return set_text(field, fmt::format("{}", value));
  throw Error(fmt::format("field '{}' is {}, and takes no integer", column.name, column.type.name()));
}

const std::byte* Row::match(std::optional<FieldRef> field, StructShape shape) const {
  data_->match(field, shape);
  return data_->bytes();
}

void Row::refuse_null(std::optional<FieldRef> field, StructShape shape, const Place& place) const {
  throw Error(fmt::format("'{}{}' is NULL, which needs a std::optional",
                          field ? data_->column(*field).name : "",
                          member_path(shape.members, &place - shape.places.data())));
}

std::byte* Row::start_change(std::optional<FieldRef> field, StructShape shape) {
  return data_->start_change(field, shape);
}
void Row::finish_change() { data_->finish_change(); }

}  // namespace weir

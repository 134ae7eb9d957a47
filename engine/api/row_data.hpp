#pragma once

#include "api/struct_match.hpp"
#include "weir/row.hpp"

namespace weir::detail {

/// What a weir::Row holds.
class RowData {
 public:
  /// With no values, it has the defaults.
  static Row row(std::shared_ptr<const RowLayout> layout, std::optional<std::vector<Value>> values = {});
  static RowData& of(const Row& row) { return *row.data_; }

  RowData(std::shared_ptr<const RowLayout> layout, std::vector<Value> values);
  RowData(const RowData& other);
  RowData& operator=(const RowData&) = delete;

  const RowLayout& layout() const { return *layout_; }
  const std::byte* bytes() const { return bytes_.data(); }
  const Column& column(FieldRef field) const;

  /// From now on the key columns refuse other values.
  void fix_key() { has_fixed_key_ = true; }
  void set(const Column& column, const Value& value);

  /// With no field, the shape is a struct's.
  StructMatch match(std::optional<FieldRef> field, Shape shape) const;
  /// Gives a copy of the bytes, into which the shape's members can be written.
  std::byte* start_change(std::optional<FieldRef> field, Shape shape);
  void finish_change();

 private:
  std::shared_ptr<const RowLayout> layout_;
  std::vector<Value> values_;
  /// They borrow from the values.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> draft_;
  bool has_fixed_key_ = false;
};

}  // namespace weir::detail

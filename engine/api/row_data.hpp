#pragma once

#include "schema/struct_match.hpp"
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
  const std::shared_ptr<const RowLayout>& shared_layout() const { return layout_; }
  const std::byte* bytes() const { return bytes_.data(); }
  const Column& column(FieldRef field) const;

  /// From now on the key columns refuse other values.
  void fix_key() { has_fixed_key_ = true; }
  void set(const Column& column, const Value& value);

  /// Shows a passing row, with no copy of its strings. Only a copy of this may outlast it.
  void borrow(const RowLayout& passing, const std::byte* row) {
    copy_columns(passing.columns(), row, layout_->columns(), bytes_.data());
  }

  /// With no field, the shape is a struct's.
  void match(std::optional<FieldRef> field, Shape shape) const;
  /// Gives a draft, into which the shape's members can be written.
  std::byte* start_change(std::optional<FieldRef> field, Shape shape);
  void finish_change();

 private:
  void start_change(const Column& column);

  std::shared_ptr<const RowLayout> layout_;
  std::vector<Value> values_;
  /// They borrow from the values.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> draft_;
  /// The columns that the draft has, and then their values.
  std::vector<std::pair<const Column*, Value>> changes_;
  bool has_fixed_key_ = false;
};

}  // namespace weir::detail

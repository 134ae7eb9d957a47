// The storage behind a weir::Row.
#pragma once

#include "schema/struct_match.hpp"
#include "weir/row.hpp"

namespace weir::detail {

/// Owns a Row's values, and keeps them laid out as a flat row too. A change is written to a draft row first,
/// so a change that fails leaves the Row as it was.
class RowData {
 public:
  /// Makes a Row. If `values` is absent, the columns have their defaults.
  static Row row(std::shared_ptr<const RowLayout> layout, std::optional<std::vector<Value>> values = {});
  static RowData& of(const Row& row) { return *row.data_; }

  RowData(std::shared_ptr<const RowLayout> layout, std::vector<Value> values);
  RowData(const RowData& other);
  RowData& operator=(const RowData&) = delete;

  const RowLayout& layout() const { return *layout_; }
  const std::shared_ptr<const RowLayout>& shared_layout() const { return layout_; }
  const std::byte* bytes() const { return bytes_.data(); }
  const Column& column(FieldRef field) const;

  /// From now on, changing a key column throws.
  void fix_key() { has_fixed_key_ = true; }
  void set(const Column& column, const Value& value);

  /// Takes the values of a borrowed row without copying its strings. Only a copy of this object may outlive
  /// `row`.
  void borrow(const RowLayout& source_layout, const std::byte* row) {
    copy_columns(source_layout.columns(), row, layout_->columns(), bytes_.data());
  }

  /// Matches `shape` to one field or, if `field` is absent, as a struct to the whole row.
  void match(std::optional<FieldRef> field, StructShape shape) const;
  /// Returns the draft row, into which the shape's members are to be written before `finish_change`.
  std::byte* start_change(std::optional<FieldRef> field, StructShape shape);
  void finish_change();

 private:
  void start_change(const Column& column);

  std::shared_ptr<const RowLayout> layout_;
  std::vector<Value> values_;
  /// The flat row, whose strings point into `values_`.
  std::vector<std::byte> bytes_;
  std::vector<std::byte> draft_;
  /// The columns that are being changed in the draft. `finish_change` fills in their new values.
  std::vector<std::pair<const Column*, Value>> changes_;
  bool has_fixed_key_ = false;
};

}  // namespace weir::detail

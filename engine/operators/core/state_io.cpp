#include "operators/core/state_io.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir {
namespace {

bool has_same_meaning(const StateTable& a, const StateTable& b) {
  return a.fingerprint == b.fingerprint && has_same_types(a, b);
}

std::string stream_of(const std::string& table) { return table.substr(0, table.rfind('#')); }

bool may_be_missing(const std::string& table) {
  const std::string_view own = std::string_view(table).substr(table.rfind('#'));
  return own.find(":" + late_role("")) != std::string::npos || own.ends_with(std::string(":") + kWarmUpRole);
}

}  // namespace

std::string late_role(const std::string& role) { return "late:" + role; }

SavedRows StateReader::rows(const std::string& role) const {
  static const StateTable empty;
  const std::string name = owner_.name + ":" + role;
  return SavedRows(role.starts_with(late_role("")) && !state_.contains(name) ? empty : state_.at(name));
}

void StateRows::put(const RowPart& part) {
  encoder_->row().row(part.columns, part.row);
  next_column_ += part.columns.size();
}

void StateRows::put(const Value& value) {
  const Column& column = layout_[next_column_];
  column.write(scratch_.data(), value);
  put(RowPart({&column, 1}, scratch_.data()));
}

StateRows StateWriter::add(const std::string& role, const Schema& schema) const {
  encoder_.begin_table(owner_.name + ":" + role, owner_.fingerprint, schema);
  return {encoder_, schema};
}

std::uint64_t SavedRows::size() const {
  std::uint64_t rows = 0;
  for (const StateTable::Block& block : table_.blocks) rows += block.rows;
  return rows;
}

SavedRows::Iterator::Iterator(const StateTable& table)
    : later_blocks_(table.blocks), layout_(table.schema), bytes_(layout_.size()), row_(table.schema.size()) {
  ++*this;
}

SavedRows::Iterator& SavedRows::Iterator::operator++() {
  if (left_in_block_ == 0) {
    is_at_end_ = later_blocks_.empty();
    if (is_at_end_) return *this;
    in_ = BinaryReader(later_blocks_.front().bytes);
    left_in_block_ = later_blocks_.front().rows;
    later_blocks_ = later_blocks_.subspan(1);
  }
  --left_in_block_;
  lists_.reset();
  in_.row(layout_.columns(), bytes_.data(), lists_);
  for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = layout_[i].read(bytes_.data());
  return *this;
}

// Types are compared as they are stored, where a capture is a plain tuple.
bool has_same_types(const StateTable& a, const StateTable& b) {
  const auto stored_type = [](const Field& field) {
    std::string bytes;
    BinaryWriter(bytes).schema({{"", field.type}});
    return bytes;
  };
  return std::ranges::equal(a.schema, b.schema, {}, stored_type, stored_type);
}

void check_state_fits(const SavedState& saved, const SavedState& wanted) {
  struct Sides {
    bool is_saved = false;
    bool is_wanted = false;
    bool differs = false;
  };
  std::map<std::string, Sides> streams;
  for (const auto& [name, table] : saved) {
    Sides& sides = streams[stream_of(name)];
    sides.is_saved = true;
    sides.differs |= !wanted.contains(name) || !has_same_meaning(table, wanted.at(name));
  }
  for (const auto& [name, table] : wanted) {
    Sides& sides = streams[stream_of(name)];
    sides.is_wanted = true;
    sides.differs |= !saved.contains(name) && !may_be_missing(name);
  }
  std::vector<std::string> faults;
  for (const auto& [stream, sides] : streams) {
    if (sides.differs)
      faults.push_back(stream + (!sides.is_saved   ? " is new"
                                 : sides.is_wanted ? " has changed"
                                                   : " is gone"));
  }
  if (!faults.empty())
    throw Error(fmt::format("the saved state does not fit this project:\n    {}", joined(faults, "\n    ")));
}

}  // namespace weir

#include "operators/saved_state.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/binary.hpp"

namespace weir {
namespace {

// Types are compared as they are stored, where a capture is a plain tuple.
bool has_same_meaning(const StateTable& a, const StateTable& b) {
  const auto stored_type = [](const Field& field) {
    std::string bytes;
    BinaryWriter(bytes).schema({{"", field.type}});
    return bytes;
  };
  return a.fingerprint == b.fingerprint &&
         std::ranges::equal(a.schema, b.schema, {}, stored_type, stored_type);
}

std::size_t size_of(const Value& value) {
  std::size_t size = sizeof(std::int64_t);
  if (const auto* text = std::get_if<std::string>(&value)) size += text->size();
  if (const auto* tuple = std::get_if<TupleValue>(&value)) {
    for (const Value& member : tuple->members) size += size_of(member);
  }
  return size;
}

std::string stream_of(const std::string& table) { return table.substr(0, table.rfind('#')); }

}  // namespace

void StateRows::add(StateRow row) const {
  if (table_ != nullptr) return table_->rows.push_back(std::move(row));
  for (const Value& value : row) *bytes_ += size_of(value);
}

void StateRows::reverse() const {
  if (table_ != nullptr) std::ranges::reverse(table_->rows);
}

StateRows StateWriter::add(const std::string& role, Schema schema) const {
  if (state_ == nullptr) return {nullptr, bytes_};
  return {&((*state_)[owner_.name + ":" + role] = {owner_.fingerprint, std::move(schema), {}}), nullptr};
}

const std::vector<StateRow>& StateReader::rows(const std::string& role) const {
  return state_.at(owner_.name + ":" + role).rows;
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
    sides.differs |= !saved.contains(name);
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

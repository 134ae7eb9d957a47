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

std::string stream_of(const std::string& table) { return table.substr(0, table.rfind('#')); }

}  // namespace

std::vector<StateRow>& StateWriter::add(const std::string& role, Schema schema) const {
  return (state_[owner_.name + ":" + role] = {owner_.fingerprint, std::move(schema), {}}).rows;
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

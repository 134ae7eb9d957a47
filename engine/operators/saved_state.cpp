#include "operators/saved_state.hpp"

#include <fmt/core.h>

#include <weir/error.hpp>

namespace weir {

std::vector<StateRow>& StateWriter::add(const std::string& role, Schema schema) const {
  return (state_[owner_.name + ":" + role] = {owner_.fingerprint, std::move(schema), {}}).rows;
}

const std::vector<StateRow>& StateReader::rows(const std::string& role) const {
  const auto found = state_.find(owner_.name + ":" + role);
  if (found != state_.end() && found->second.fingerprint == owner_.fingerprint) return found->second.rows;
  throw Error(fmt::format("the saved state does not fit: the statement of {} has changed", owner_.name));
}

}  // namespace weir

#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace weir {

using StateRow = std::vector<Value>;

/// One piece of state as plain rows, with no pointers, hashes or slots.
struct StateTable {
  /// Of the typed expressions that gave the state its meaning.
  std::uint64_t fingerprint = 0;
  Schema schema;
  std::vector<StateRow> rows;
};

/// By names such as `Bars#1:groups`: the stream that the owner writes, which of its operators that keep state
/// the owner is, and a role.
using SavedState = std::map<std::string, StateTable>;

struct StateOwner {
  std::string name;
  std::uint64_t fingerprint = 0;
};

/// Takes the rows of one piece of state. With no table, it only adds up their size.
class StateRows {
 public:
  StateRows(StateTable* table, std::size_t* bytes) : table_(table), bytes_(bytes) {}

  void add(StateRow row) const;
  void reverse() const;

 private:
  StateTable* table_;
  std::size_t* bytes_;
};

class StateWriter {
 public:
  StateWriter(SavedState& state, StateOwner owner) : state_(&state), owner_(std::move(owner)) {}
  /// Keeps nothing, and adds roughly the size of the rows to `bytes`.
  explicit StateWriter(std::size_t& bytes) : bytes_(&bytes) {}

  StateRows add(const std::string& role, Schema schema) const;

 private:
  SavedState* state_ = nullptr;
  std::size_t* bytes_ = nullptr;
  StateOwner owner_;
};

class StateReader {
 public:
  StateReader(const SavedState& state, StateOwner owner) : state_(state), owner_(std::move(owner)) {}
  const std::vector<StateRow>& rows(const std::string& role) const;

 private:
  const SavedState& state_;
  StateOwner owner_;
};

/// Throws one Error that names each stream whose state has another meaning in `wanted`.
void check_state_fits(const SavedState& saved, const SavedState& wanted);

template <class T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::int64_t integer_at(const StateRow& row, std::size_t column) {
  return std::get<std::int64_t>(row[column]);
}

}  // namespace weir

#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "schema/row_layout.hpp"

namespace weir {

/// Matches the keys of objects with some columns, and remembers which have come.
class JsonKeys {
 public:
  struct Match {
    std::size_t column;
    bool is_exact;
  };

  explicit JsonKeys(const std::vector<Column>& columns);

  /// By exact name, else ignoring case, spaces and punctuation. Feeds tell their keys of one letter apart by
  /// case, so those match only exactly.
  std::optional<Match> find(std::string_view key);
  /// For a key that has stood beside its column's exact one, and so means something else.
  void set_apart(std::string_view key);

  void note(std::size_t column) { has_come_[column] = 1; }
  bool has_come(std::size_t column) const { return has_come_[column] != 0; }
  bool has_any_come() const;
  /// The first of the keys that are no column's.
  const std::vector<std::string>& spare() const { return spare_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Matches = boost::unordered_flat_map<std::string, std::optional<Match>, Hash, std::equal_to<>>;

  Matches by_key_;
  Matches by_loose_name_;
  std::vector<char> has_come_;
  std::vector<std::string> spare_;
};

}  // namespace weir

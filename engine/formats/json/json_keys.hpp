// Matches the keys of JSON objects with columns, and records which columns have been seen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "schema/row_layout.hpp"

namespace weir {

class JsonKeys {
 public:
  struct Match {
    std::size_t column;
    bool is_exact;
  };

  explicit JsonKeys(const std::vector<Column>& columns);

  /// Matches by exact name, else ignoring case, spaces and punctuation. Names of one letter match only
  /// exactly, because market data feeds tell such keys apart by case.
  std::optional<Match> find(std::string_view key);
  /// Stops `key` from matching loosely. It has appeared beside its column's exact key, so it means something
  /// else.
  void exclude(std::string_view key);

  void record_seen(std::size_t column) { seen_[column] = 1; }
  bool was_seen(std::size_t column) const { return seen_[column] != 0; }
  bool was_any_seen() const;
  /// The keys that matched no column, as many as the cache holds.
  const std::vector<std::string>& unknown_keys() const { return unknown_keys_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Matches = boost::unordered_flat_map<std::string, std::optional<Match>, Hash, std::equal_to<>>;

  Matches by_key_;
  Matches by_loose_name_;
  std::vector<char> seen_;
  std::vector<std::string> unknown_keys_;
};

}  // namespace weir

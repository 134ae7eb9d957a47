#include "formats/json/json_keys.hpp"

#include <algorithm>

#include "formats/column_names.hpp"

namespace weir {
namespace {

// The cache of keys is bounded, because keys may be data, as in a map from symbols to prices.
constexpr std::size_t kMostKeysKept = 3 * kMostColumns;
constexpr std::size_t kLongestKeyKept = 256;

}  // namespace

JsonKeys::JsonKeys(const std::vector<Column>& columns) : has_come_(columns.size()) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    by_key_.emplace(columns[i].name, Match{.column = i, .is_exact = true});
    const std::string loose = loose_name(columns[i].name);
    if (loose.size() <= 1) continue;
    const auto [known, is_new] = by_loose_name_.emplace(loose, Match{.column = i, .is_exact = false});
    if (!is_new) known->second.reset();
  }
}

std::optional<JsonKeys::Match> JsonKeys::find(std::string_view key) {
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  const auto alike = by_loose_name_.find(loose_name(key));
  const auto match = alike == by_loose_name_.end() ? std::nullopt : alike->second;
  if (by_key_.size() < kMostKeysKept && key.size() <= kLongestKeyKept) {
    by_key_.emplace(key, match);
    if (!match) spare_.emplace_back(key);
  }
  return match;
}

void JsonKeys::set_apart(std::string_view key) {
  if (const auto known = by_key_.find(key); known != by_key_.end()) known->second.reset();
}

bool JsonKeys::has_any_come() const { return std::ranges::count(has_come_, 1) != 0; }

}  // namespace weir

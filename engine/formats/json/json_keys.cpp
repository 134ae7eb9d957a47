#include "formats/json/json_keys.hpp"

#include <algorithm>

#include "formats/column_names.hpp"

namespace weir {
namespace {

// The cache of keys is bounded, because keys may be data, as in a map from symbols to prices.
constexpr std::size_t kMaxCachedKeys = 3 * kMaxColumns;
constexpr std::size_t kMaxCachedKeyBytes = 256;

}  // namespace

JsonKeys::JsonKeys(const std::vector<Column>& columns) : seen_(columns.size()) {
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
  if (by_key_.size() < kMaxCachedKeys && key.size() <= kMaxCachedKeyBytes) {
    by_key_.emplace(key, match);
    if (!match) unknown_keys_.emplace_back(key);
  }
  return match;
}

void JsonKeys::exclude(std::string_view key) {
  if (const auto known = by_key_.find(key); known != by_key_.end()) known->second.reset();
}

bool JsonKeys::was_any_seen() const { return std::ranges::count(seen_, 1) != 0; }

}  // namespace weir

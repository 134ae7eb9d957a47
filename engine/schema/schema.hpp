#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/type.hpp"
#include "schema/value.hpp"

namespace weir {

constexpr std::size_t kMostColumns = 4096;

struct Field {
  std::string name;
  Type type;
  bool not_null = false;
  Value default_value = {};

  /// Whether a row can do without a value for it, by taking the default or NULL.
  bool is_optional() const { return !not_null || !is_null(default_value); }
};

using Schema = std::vector<Field>;

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);
std::vector<std::string> field_names(const Schema& schema);

}  // namespace weir

#include "schema/schema.hpp"

#include <algorithm>

namespace weir {

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name) {
  const auto found = std::ranges::find(schema, name, &Field::name);
  if (found == schema.end()) return std::nullopt;
  return found - schema.begin();
}

std::vector<std::string> field_names(const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

}  // namespace weir

#include "schema/schema.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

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

std::string type_and_location(const Type& type, const Location& where) {
  return where.file ? fmt::format("{} ({})", type.name(), where.file_and_line()) : type.name();
}

std::size_t count_parts(const Schema& schema, std::size_t fields) {
  std::size_t parts = 0;
  for (std::size_t i = 0; i < fields; ++i) parts += schema[i].type.parts();
  return parts;
}

std::vector<std::size_t> first_parts(const Schema& schema) {
  std::vector<std::size_t> firsts(schema.size());
  for (std::size_t i = 1; i < schema.size(); ++i) firsts[i] = firsts[i - 1] + schema[i - 1].type.parts();
  return firsts;
}

Field unconstrained(const Field& field) {
  Field plain{.name = field.name, .type = field.type, .where = field.where};
  if (field.type == Type::String) plain.type = Type::String;
  if (!field.type.is_nested()) return plain;
  Schema members;
  std::ranges::transform(field.type.members(), std::back_inserter(members), unconstrained);
  plain.type = field.type.with_members(std::move(members));
  return plain;
}

void check_size(const Type& type, const Location& where) {
  if (type.depth() > kMaxTypeDepth)
    fail_at(where, fmt::format("this type is nested too deeply: the limit is {} levels", kMaxTypeDepth));
  if (type.size() > kMaxColumns)
    fail_at(where, fmt::format("this type is too large: the limit is {}", counted(kMaxColumns, "field")));
}

void check_size(const Schema& schema, const Location& where) {
  std::size_t size = 0;
  for (const Field& field : schema) size += field.type.size();
  if (size > kMaxColumns)
    fail_at(where, fmt::format("these rows are too wide: the limit is {}", counted(kMaxColumns, "column")));
}

}  // namespace weir

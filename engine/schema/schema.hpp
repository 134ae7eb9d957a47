// Limits and helpers for schemas, the declared columns of streams and tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/int128.hpp"
#include "base/source_file.hpp"
#include "weir/schema.hpp"

namespace weir {

/// The limits on a schema or a type. They count nested members too.
constexpr std::size_t kMaxColumns = 4096;
constexpr std::size_t kMaxTypeDepth = 100;

enum class Nullability { NotNull, MaybeNull };

constexpr Nullability nullable_if(bool may_be_null) {
  return may_be_null ? Nullability::MaybeNull : Nullability::NotNull;
}

/// Whether a row has yet to be checked against the constraints of its columns.
enum class ConstraintCheck : std::uint8_t { Skip, Required };

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);
std::vector<std::string> field_names(const Schema& schema);

/// For diagnostics: "long (main.sql:3)".
std::string type_and_location(const Type& type, const Location& where);
inline std::string type_and_location(const Field& field) {
  return type_and_location(field.type, field.where);
}

// A row's "parts" are its fields flattened in pre-order: each tuple is followed by the parts of its members.

/// The number of parts in the first `fields` fields, which is also the index of the next field's first part.
std::size_t count_parts(const Schema& schema, std::size_t fields);
inline std::size_t count_parts(const Schema& schema) { return count_parts(schema, schema.size()); }

/// For each field, the index of its first part.
std::vector<std::size_t> first_parts(const Schema& schema);

/// The field with no limit, NOT NULL or DEFAULT at any depth.
Field unconstrained(const Field& field);

/// Throws a diagnostic if the type or schema exceeds kMaxColumns or kMaxTypeDepth.
void check_size(const Type& type, const Location& where);
void check_size(const Schema& schema, const Location& where);

}  // namespace weir

// Fields and schemas: the declared columns of streams and tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/source_file.hpp"
#include "schema/type.hpp"
#include "schema/value.hpp"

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

/// Where a field comes from through schema inheritance.
struct Lineage {
  /// Every schema that the field is inherited from, directly or not.
  std::vector<std::string> parents;
  /// A description of each declaration of the field, oldest first.
  std::vector<std::string> history;
};

struct Field {
  std::string name;
  Type type;
  bool not_null = false;
  Value default_value = {};
  bool is_key = false;
  std::string comment = {};
  /// The pattern by which a timestamp field's text is parsed. Empty if the field has none of its own.
  std::string time_pattern = {};
  /// The declaration that the field's type comes from.
  Location where = {};
  std::shared_ptr<const Lineage> lineage = {};

  /// Whether a row may omit the field, which then takes its DEFAULT or NULL.
  bool is_optional() const { return !not_null || !is_null(default_value); }
};

using Schema = std::vector<Field>;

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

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

/// Of a schema or a type, counting all that is nested in it.
constexpr std::size_t kMostColumns = 4096;
constexpr std::size_t kMostTypeDepth = 100;

enum class Nullability { NotNull, MaybeNull };

constexpr Nullability nullable_if(bool may_be_null) {
  return may_be_null ? Nullability::MaybeNull : Nullability::NotNull;
}

/// Whether a row has yet to be checked against the constraints of its columns.
enum class ConstraintCheck : std::uint8_t { Skip, Required };

/// How a field came to be as it is.
struct Lineage {
  /// Every schema that it is inherited from, at any distance.
  std::vector<std::string> parents;
  /// Its declarations, from the first on, in words.
  std::vector<std::string> history;
};

struct Field {
  std::string name;
  Type type;
  bool not_null = false;
  Value default_value = {};
  bool is_key = false;
  std::string comment = {};
  /// How its text is read, if it is a timestamp with a pattern of its own.
  std::string time_pattern = {};
  /// The declaration that gave it its type.
  Location where = {};
  std::shared_ptr<const Lineage> lineage = {};

  /// Whether a row can do without a value for it, by taking the default or NULL.
  bool is_optional() const { return !not_null || !is_null(default_value); }
};

using Schema = std::vector<Field>;

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);
std::vector<std::string> field_names(const Schema& schema);

/// For diagnostics: "long (main.sql:3)".
std::string type_and_place(const Type& type, const Location& where);
inline std::string type_and_place(const Field& field) { return type_and_place(field.type, field.where); }

// The parts of a row are its fields and, straight after each tuple, the parts of that.

/// Of the first `fields` fields, which is also the number of the next field's first part.
std::size_t count_parts(const Schema& schema, std::size_t fields);
inline std::size_t count_parts(const Schema& schema) { return count_parts(schema, schema.size()); }

/// For each field, the number of its first part.
std::vector<std::size_t> first_parts(const Schema& schema);

/// The field with no limit, NOT NULL or DEFAULT at any depth.
Field unconstrained(const Field& field);

/// Throws a diagnostic if it is past the limits above.
void check_size(const Type& type, const Location& where);
void check_size(const Schema& schema, const Location& where);

}  // namespace weir

// Merges fields of the same name, for schema inheritance and for the branches of a UNION ALL.
#pragma once

#include <functional>
#include <map>

#include "base/diagnostics.hpp"
#include "schema/schema.hpp"

namespace weir {

/// How many schemas a field may be inherited from.
constexpr std::size_t kMaxAncestors = 1000;

/// Builds a merged schema. Fields stand in the order of their first appearance. A conflict throws a
/// diagnostic, or adds a warning.
class FieldMerger {
 public:
  /// Converts a DEFAULT value when its field's type is widened.
  using Widen = std::function<Value(const Value&, const Type& from, const Type& to)>;

  FieldMerger(Widen widen, Diagnostics& warnings) : widen_(std::move(widen)), warnings_(warnings) {}

  /// `where` is the location of the parent's name in the child's declaration.
  void add_parent(const std::string& parent, const Schema& fields, const Location& where);
  /// Adds a field that the child schema declares itself. Call it after all the parents are added.
  void add_own(const std::string& child, const Field& field);
  /// Adds a column of a union's branch. `hint` makes the diagnostic's hint if the types conflict.
  void add_branch_column(const Field& column, const Location& where,
                         const std::function<std::string(const Type& wanted)>& hint);

  const Schema& fields() const { return fields_; }

 private:
  /// Returns the earlier field of that name. If there is none, adds `field` and returns null.
  Field* find_or_add(const Field& field);
  /// Changes `earlier` to the type `merged`. Returns false if there is no such type.
  bool widen(Field& earlier, const Field& later, const std::optional<Type>& merged) const;
  void set_type(Field& field, const Type& wider) const;
  /// `both` describes the two declarations, for warnings.
  void add_attributes(Field& earlier, const Field& later, const Location& where,
                      const std::string& both) const;

  Widen widen_;
  Diagnostics& warnings_;
  Schema fields_;
  std::map<std::string, std::size_t> positions_;
  /// For each inherited field, the parent that its type comes from.
  std::map<std::string, std::string> parents_;
};

/// Whether a child schema has changed the field's type from the one in its parent.
bool is_overridden(const Field& field);

}  // namespace weir

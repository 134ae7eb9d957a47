// How fields of the same name become one: for parents and their child, and for the branches of a union.
#pragma once

#include <functional>
#include <map>

#include "base/diagnostics.hpp"
#include "schema/schema.hpp"

namespace weir {

/// How many schemas a field may be inherited from.
constexpr std::size_t kMostAncestors = 1000;

/// Fields stand in the order of their first appearance. Clashes throw a diagnostic, or add a warning.
class FieldMerger {
 public:
  /// Gives a DEFAULT the wider type of its field.
  using Widen = std::function<Value(const Value&, const Type& from, const Type& to)>;

  FieldMerger(Widen widen, Diagnostics& warnings) : widen_(std::move(widen)), warnings_(warnings) {}

  /// `where` is the parent's name in the child's declaration.
  void add_parent(const std::string& parent, const Schema& fields, const Location& where);
  /// After all the parents.
  void add_own(const std::string& child, const Field& field);
  /// A column of a union's branch. `hint` is for a clash.
  void add_branch_column(const Field& column, const Location& where,
                         const std::function<std::string(const Type& wanted)>& hint);

  const Schema& fields() const { return fields_; }

 private:
  /// The earlier field of that name. If there is none, `field` is added.
  Field* find_or_add(const Field& field);
  /// False if the two have no merged type.
  bool widen(Field& earlier, const Field& later, const std::optional<Type>& merged) const;
  void take_type(Field& field, const Type& wider) const;
  /// `both` describes the two declarations.
  void add_attributes(Field& earlier, const Field& later, const Location& where,
                      const std::string& both) const;

  Widen widen_;
  Diagnostics& warnings_;
  Schema fields_;
  std::map<std::string, std::size_t> positions_;
  /// For each inherited field, the parent that gave it its type.
  std::map<std::string, std::string> parents_;
};

/// Whether a child schema has given it another type than its parent had.
bool is_overridden(const Field& field);

}  // namespace weir

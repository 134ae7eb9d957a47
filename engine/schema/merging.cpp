#include "schema/merging.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/widening.hpp"

namespace weir {
namespace {

constexpr std::string_view kOverrides = ", which overrides ";

void add_new(std::vector<std::string>& known, const std::vector<std::string>& more) {
  std::set<std::string> seen(known.begin(), known.end());
  std::ranges::copy_if(more, std::back_inserter(known),
                       [&](const std::string& text) { return seen.insert(text).second; });
}

void extend_lineage(Field& field, const Lineage& more) {
  Lineage lineage = field.lineage ? *field.lineage : Lineage{};
  add_new(lineage.parents, more.parents);
  add_new(lineage.history, more.history);
  field.lineage = std::make_shared<const Lineage>(std::move(lineage));
}

/// The attributes that `own` declares, and that `inherited` lacks or declares differently.
std::vector<std::string> changed_attributes(const Field& inherited, const Field& own) {
  std::vector<std::string> changed;
  if (own.is_key && !inherited.is_key) changed.emplace_back("KEY");
  if (own.not_null && !own.is_key && !inherited.not_null) changed.emplace_back("NOT NULL");
  if (!is_null(own.default_value) && own.default_value != inherited.default_value)
    changed.emplace_back("DEFAULT");
  if (!own.comment.empty() && own.comment != inherited.comment) changed.emplace_back("COMMENT");
  for (std::size_t i = 0; i < own.type.members().size(); ++i)
    add_new(changed, changed_attributes(inherited.type.members()[i], own.type.members()[i]));
  return changed;
}

// The common type of two declarations, or nullopt if they have none, or if a decimal in either would lose
// digits.
std::optional<Type> inherited_type(const Type& a, const Type& b) {
  auto common = common_type(a, b);
  const auto loses_digits = [&](const Type& type) {
    return type.contains(Type::Decimal) && !always_fits(type, *common);
  };
  return common && !loses_digits(a) && !loses_digits(b) ? common : std::nullopt;
}

std::string digits_hint(const Type& a, const Type& b) {
  return common_type(a, b) ? fmt::format("no decimal of up to {} digits holds both", kMaxDecimalDigits) : "";
}

}  // namespace

Field* FieldMerger::find_or_add(const Field& field) {
  const auto [position, is_new] = positions_.emplace(field.name, fields_.size());
  if (!is_new) return &fields_[position->second];
  fields_.push_back(field);
  return nullptr;
}

bool FieldMerger::widen(Field& earlier, const Field& later, const std::optional<Type>& merged) const {
  if (!merged) return false;
  if (merged->name() != earlier.type.name()) earlier.where = later.where;
  set_type(earlier, *merged);
  return true;
}

// Changes the field's type. The field and its members keep their attributes.
void FieldMerger::set_type(Field& field, const Type& wider) const {
  Schema members;
  for (std::size_t i = 0; i < wider.members().size() && field.type.is_nested(); ++i) {
    members.push_back(field.type.members()[*member_for(field.type, wider, i)]);
    members.back().name = wider.members()[i].name;
    set_type(members.back(), wider.members()[i].type);
  }
  if (!is_null(field.default_value)) field.default_value = widen_(field.default_value, field.type, wider);
  const bool is_nested = field.type.is_nested();
  field.type = wider;
  if (is_nested) field.type = wider.with_members(std::move(members));
}

// Merges the constraints, default and comment of `later` into `earlier`. A child must be usable in place of
// each of its parents, so it takes the constraints of all.
void FieldMerger::add_attributes(Field& earlier, const Field& later, const Location& where,
                                 const std::string& both) const {
  earlier.is_key |= later.is_key;
  earlier.not_null |= later.not_null;
  if (earlier.comment.empty()) earlier.comment = later.comment;
  if (earlier.time_pattern.empty()) earlier.time_pattern = later.time_pattern;
  if (is_null(earlier.default_value)) {
    earlier.default_value = later.default_value;
  } else if (!is_null(later.default_value) && later.default_value != earlier.default_value) {
    warnings_.warning(where, fmt::format("field '{}' has two DEFAULTs; the first stays", earlier.name), both);
  }
  if (!earlier.type.is_nested()) return;
  Schema members = earlier.type.members();
  for (std::size_t i = 0; i < members.size(); ++i)
    add_attributes(members[i], later.type.members()[i], where, both);
  earlier.type = earlier.type.with_members(std::move(members));
}

void FieldMerger::add_parent(const std::string& parent, const Schema& fields, const Location& where) {
  for (Field field : fields) {
    extend_lineage(field, {{parent}, {}});
    if (Field* earlier = find_or_add(field)) {
      const Field before = *earlier;
      const std::string both =
          fmt::format("field '{}' is {} in the parent {}, but {} in the parent {}", field.name,
                      type_and_location(before), parents_[field.name], type_and_location(field), parent);
      if (!widen(*earlier, field, inherited_type(before.type, field.type)))
        fail_at(where, both, digits_hint(before.type, field.type));
      if (earlier->type != before.type) parents_[field.name] = parent;
      set_type(field, earlier->type);
      add_attributes(*earlier, field, where, both);
      extend_lineage(*earlier, *field.lineage);
    }
    parents_.emplace(field.name, parent);
    if (fields_[positions_[field.name]].lineage->parents.size() > kMaxAncestors) {
      fail_at(where, fmt::format("field '{}' is inherited from too many schemas: the limit is {}", field.name,
                                 with_thousands(kMaxAncestors)));
    }
  }
}

void FieldMerger::add_own(const std::string& child, const Field& field) {
  const auto record = [&](Field& merged, std::string_view outcome) {
    extend_lineage(merged, {{}, {fmt::format("{} in {}{}", type_and_location(field), child, outcome)}});
    if (field.lineage) extend_lineage(merged, *field.lineage);
  };
  Field plain = field;
  plain.lineage = nullptr;
  Field* inherited = find_or_add(plain);
  if (inherited == nullptr) return record(fields_.back(), "");

  const Field before = *inherited;
  const std::string both =
      fmt::format("field '{}' is {} in the parent {}, and {} in {}", field.name, type_and_location(before),
                  parents_[field.name], type_and_location(field), child);
  if (before.type.is_capture() && !field.type.is_capture()) {
    *inherited = plain;
    inherited->lineage = before.lineage;
  } else if (!widen(*inherited, field, inherited_type(before.type, field.type))) {
    warnings_.warning(field.where, both + "; neither widens to the other, so the parent's field stays",
                      digits_hint(before.type, field.type));
    return record(*inherited, ", which is ignored");
  }
  set_type(plain, inherited->type);
  if (const auto changed = changed_attributes(*inherited, plain); !changed.empty()) {
    warnings_.warning(field.where,
                      fmt::format("{}; a child cannot change {}, so the parent's attributes stay", both,
                                  joined(changed, " or ")));
  }
  record(*inherited,
         inherited->type.name() == before.type.name() ? "" : std::string(kOverrides) + before.type.name());
}

bool is_overridden(const Field& field) {
  return field.lineage && std::ranges::any_of(field.lineage->history, [](const std::string& declaration) {
           return declaration.find(kOverrides) != std::string::npos;
         });
}

void FieldMerger::add_branch_column(const Field& column, const Location& where,
                                    const std::function<std::string(const Type& wanted)>& hint) {
  Field* earlier = find_or_add(column);
  if (earlier == nullptr) return;
  const Field before = *earlier;
  const auto common = common_type(before.type, column.type);
  if (widen(*earlier, column, common)) {
    // The attributes of tuple members in one branch need not hold in the other.
    earlier->type = *common;
    return;
  }
  fail_at(where,
          fmt::format("column '{}' of the UNION ALL is {} here, but {} before", column.name,
                      type_and_location(column), type_and_location(before)),
          hint(before.type));
}

}  // namespace weir

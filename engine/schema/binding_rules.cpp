#include "schema/binding_rules.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

std::optional<std::string> near_miss_of(const Field& wanted, const Schema& publisher) {
  if (const auto same_name = find_field(publisher, wanted.name)) {
    return fmt::format("column '{}' is {} in the publisher but {} in the subscriber", wanted.name,
                       type_and_location(publisher[*same_name]), type_and_location(wanted));
  }
  const auto other_case = std::ranges::find_if(
      publisher, [&](const Field& field) { return equal_ignoring_case(field.name, wanted.name); });
  if (other_case == publisher.end()) return std::nullopt;
  return fmt::format("column '{}', {}, differs in letter case from the publisher's '{}', {}", wanted.name,
                     type_and_location(wanted), other_case->name, type_and_location(*other_case));
}

}  // namespace

std::vector<std::string> superset_faults(const Schema& module, const Schema& connected) {
  std::vector<std::string> faults;
  for (const Field& wanted : module) {
    if (const auto index = find_field(connected, wanted.name)) {
      const Field& found = connected[*index];
      if (found.type == wanted.type) continue;
      faults.push_back(fmt::format("column '{}' is {}, but must be {}", wanted.name, type_and_location(found),
                                   type_and_location(wanted)));
    } else {
      const auto near = near_miss(wanted.name, field_names(connected));
      faults.push_back(fmt::format("column '{}', {}, is missing{}", wanted.name, type_and_location(wanted),
                                   near ? fmt::format(", though there is '{}'", *near) : ""));
    }
  }
  return faults;
}

std::vector<std::string> ColumnMapping::warnings() const {
  std::vector<std::string> all = near_misses;
  if (std::ranges::none_of(sources, &std::optional<std::size_t>::has_value))
    all.emplace_back("no column matches");
  return all;
}

std::string ColumnMapping::changes() const {
  std::vector<std::string> parts;
  if (!dropped.empty()) parts.push_back("dropped " + joined(dropped));
  if (!nulled.empty()) parts.push_back("nulled " + joined(nulled));
  if (!defaulted.empty()) parts.push_back("defaulted " + joined(defaulted));
  return parts.empty() ? "all columns match" : joined(parts, "; ");
}

ColumnMapping map_columns(const Schema& publisher, const Schema& subscriber, Unmatched unmatched) {
  ColumnMapping mapping;
  std::vector<bool> used(publisher.size());
  for (const Field& wanted : subscriber) {
    const auto source = find_field(publisher, wanted.name);
    if (source && publisher[*source].type == wanted.type) {
      mapping.sources.push_back(source);
      used[*source] = true;
      continue;
    }
    mapping.sources.emplace_back();
    if (auto near = near_miss_of(wanted, publisher)) mapping.near_misses.push_back(std::move(*near));
    if (!wanted.not_null && (unmatched == Unmatched::StayNull || is_null(wanted.default_value))) {
      mapping.nulled.push_back(wanted.name);
    } else {
      (wanted.is_optional() ? mapping.defaulted : mapping.unfilled).push_back(wanted.name);
    }
  }
  for (std::size_t i = 0; i < publisher.size(); ++i) {
    if (!used[i]) mapping.dropped.push_back(publisher[i].name);
  }
  return mapping;
}

}  // namespace weir

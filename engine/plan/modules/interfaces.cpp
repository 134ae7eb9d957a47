#include "plan/modules/interfaces.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/binding_rules.hpp"

namespace weir::plan {
namespace {

// An interface's capture field is satisfied by any field of the same name: the module's own capture, or one
// with a concrete type.
std::vector<std::string> column_faults(Schema wanted, const Schema& declared) {
  std::erase_if(wanted, [&](const Field& field) {
    return field.type.is_capture() && find_field(declared, field.name);
  });
  return superset_faults(wanted, declared);
}

}  // namespace

void check_interface(const Interface& interface, const Location& where, const ModuleScope& module,
                     const Plan& plan) {
  std::vector<std::string> faults;
  for (const auto& [role, name, schema] : interface.streams) {
    const bool is_input = role == ast::StreamRole::Input;
    const std::string wanted =
        fmt::format("the {} {} ({})", is_input ? "input" : "output", name.text, name.where.file_and_line());
    const auto stream = module.find_stream(name.text);
    if (!stream) {
      if (!module.is_poisoned(name.text)) faults.push_back(wanted + " is missing");
    } else if (plan.streams[stream->id].role != (is_input ? Stream::Role::Input : Stream::Role::Output)) {
      faults.push_back(
          fmt::format("{} is not declared as an {} STREAM", wanted, is_input ? "INPUT" : "OUTPUT"));
    } else {
      for (const std::string& fault : column_faults(schema, plan.nodes[stream->rows].schema))
        faults.push_back(fmt::format("in {}, {}", name.text, fault));
    }
  }
  if (faults.empty()) return;
  fail_at(where, fmt::format("the module does not implement {}:\n    {}", interface.name.text,
                             joined(faults, "\n    ")));
}

}  // namespace weir::plan

#include "plan/module_scope.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {
namespace {

template <class Declared>
std::vector<std::string> names_in(const std::map<std::string, Declared>& declared) {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : declared) names.push_back(name);
  return names;
}

[[noreturn]] void fail_repeated(const ast::Name& name, std::string_view kind) {
  fail_at(name.where, fmt::format("there is already {} called '{}'", kind, name.text));
}

}  // namespace

void ModuleScope::declare_parameter(const ast::Name& name, Expr value) {
  if (!parameters_.emplace(name.text, std::move(value)).second) fail_repeated(name, "a parameter");
}

void ModuleScope::declare_schema(const ast::Name& name, Schema schema) {
  if (!schemas_.emplace(name.text, std::move(schema)).second) fail_repeated(name, "a schema");
}

void ModuleScope::declare_instance(const ast::Name& name) {
  check_stream_name(name);
  instances_.insert(name.text);
}

// Streams and instances share their names, as both begin a path.
void ModuleScope::check_stream_name(const ast::Name& name) const {
  if (streams_.contains(name.text)) fail_repeated(name, "a stream");
  if (instances_.contains(name.text)) fail_repeated(name, "a module instance");
  if (name.text.find_first_of("./") != std::string::npos) {
    fail_at(name.where, "the name of a stream or instance is part of a URI, and cannot hold '.' or '/'");
  }
}

template <class Declared>
const Declared& ModuleScope::look_up(const std::map<std::string, Declared>& declared, const ast::Name& name,
                                     std::string_view kind) const {
  if (const auto found = declared.find(name.text); found != declared.end()) return found->second;
  if (is_doubtful(name.text.substr(0, name.text.find('.')))) throw AlreadyReported();
  const std::string hint = suggestion(name.text, names_in(declared));
  fail_at(name.where, fmt::format("unknown {} '{}'", kind, name.text),
          hint.starts_with("did")
              ? hint
              : fmt::format("a name is declared before it is used{}{}", hint.empty() ? "" : "; ", hint));
}

const Expr& ModuleScope::parameter(const ast::Name& name) const {
  return look_up(parameters_, name, "parameter");
}

const Schema& ModuleScope::schema(const ast::Name& name) const { return look_up(schemas_, name, "schema"); }

StreamId ModuleScope::stream(const ast::Path& path) const {
  std::vector<std::string> parts = path.parts;
  if (parts.size() > 1 && equal_ignoring_case(parts.back(), "REJECT") && !find_stream(joined(parts, "."))) {
    parts.back() = "REJECT";
  }
  return look_up(streams_, {joined(parts, "."), path.where}, "stream");
}

std::optional<StreamId> ModuleScope::find_stream(const std::string& name) const {
  const auto found = streams_.find(name);
  return found == streams_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> ModuleScope::parameter_names() const { return names_in(parameters_); }

}  // namespace weir::plan

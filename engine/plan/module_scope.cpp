#include "plan/module_scope.hpp"

#include <algorithm>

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

[[noreturn]] void fail_unknown(const ast::Name& name, std::string_view kind,
                               const std::vector<std::string>& candidates) {
  const std::string hint = suggestion(name.text, candidates);
  fail_at(name.where, fmt::format("unknown {} '{}'", kind, name.text),
          hint.starts_with("did")
              ? hint
              : fmt::format("a name is declared before it is used{}{}", hint.empty() ? "" : "; ", hint));
}

}  // namespace

template <class Declared>
void ModuleScope::Importable<Declared>::add(Declared declared) {
  const ast::Name name = declared.name;
  const auto [entry, is_new] =
      by_name.emplace(name.text, Entry{.declared = std::make_shared<const Declared>(std::move(declared)),
                                       .is_own = true,
                                       .position = by_name.size()});
  if (is_new) return;
  fail_at(name.where, fmt::format("there is already {} called '{}'", kind, name.text),
          "it is declared at " + entry->second.declared->name.where.file_and_line());
}

template <class Declared>
void ModuleScope::Importable<Declared>::import(const Importable& file, const Location& where) {
  if (std::ranges::find(imported, &file) != imported.end()) return;
  imported.push_back(&file);
  for (const auto& [name, offered] : file.by_name) {
    if (!offered.is_own) continue;
    const auto [entry, is_new] = by_name.emplace(
        name, Entry{.declared = offered.declared, .is_own = false, .position = by_name.size()});
    if (is_new) continue;
    fail_at(where, fmt::format("this brings in {} called '{}' ({}), but there is one already ({})", kind,
                               name, offered.declared->name.where.file_and_line(),
                               entry->second.declared->name.where.file_and_line()));
  }
}

template <class Declared>
std::string ModuleScope::Importable<Declared>::hidden_hint(const std::string& name) const {
  for (const Importable* file : imported) {
    const auto found = file->by_name.find(name);
    if (found == file->by_name.end()) continue;
    return fmt::format("imports are not passed on, so IMPORT {} here too",
                       found->second.declared->name.where.file->name());
  }
  return "";
}

template struct ModuleScope::Importable<NamedSchema>;
template struct ModuleScope::Importable<SqlFunction>;
template struct ModuleScope::Importable<Interface>;

void ModuleScope::import(const ModuleScope& file, const Location& where) {
  has_poisoned_imports_ |= file.has_poisoned_imports_;
  poisoned_.insert(file.poisoned_.begin(), file.poisoned_.end());
  schemas_.import(file.schemas_, where);
  functions_.import(file.functions_, where);
  interfaces_.import(file.interfaces_, where);
}

void ModuleScope::declare_parameter(const ast::Name& name, Expr value) {
  if (!parameters_.emplace(name.text, std::move(value)).second) fail_repeated(name, "a parameter");
}

void ModuleScope::declare_instance(const ast::Name& name) {
  check_stream_name(name);
  instances_.insert(name.text);
}

// Streams and instances share their names, as both begin a path.
void ModuleScope::check_stream_name(const ast::Name& name) const {
  if (streams_.contains(name.text)) fail_repeated(name, "a stream");
  if (tables_.contains(name.text)) fail_repeated(name, "a table");
  if (instances_.contains(name.text)) fail_repeated(name, "a module instance");
  if (name.text.find_first_of("./") != std::string::npos) {
    fail_at(name.where, "the name of a stream or instance is part of a URI, and cannot hold '.' or '/'");
  }
}

template <class Declared>
const Declared& ModuleScope::look_up(const std::map<std::string, Declared>& declared, const ast::Name& name,
                                     std::string_view kind) const {
  if (const auto found = declared.find(name.text); found != declared.end()) return found->second;
  if (is_poisoned(name.text.substr(0, name.text.find('.')))) throw AlreadyReported();
  fail_unknown(name, kind, names_in(declared));
}

template <class Declared>
const Declared& ModuleScope::look_up(const Importable<Declared>& declared, const ast::Name& name,
                                     std::string_view kind, std::vector<std::string> candidates) const {
  if (const auto found = declared.by_name.find(name.text); found != declared.by_name.end())
    return *found->second.declared;
  if (may_lack_import(name.text)) throw AlreadyReported();
  if (const std::string hint = declared.hidden_hint(name.text); !hint.empty())
    fail_at(name.where, fmt::format("unknown {} '{}'", kind, name.text), hint);
  std::ranges::move(names_in(declared.by_name), std::back_inserter(candidates));
  fail_unknown(name, kind, candidates);
}

const Expr& ModuleScope::parameter(const ast::Name& name) const {
  const Expr& value = look_up(parameters_, name, "parameter");
  given_.reads += given_.names.count(name.text);
  if (value) return value;
  fail_at(name.where, fmt::format("parameter '{}' has no default, and IMPORT gives it no value", name.text));
}

const NamedSchema& ModuleScope::schema(const ast::Name& name, std::string_view kind,
                                       const std::vector<std::string>& other_names) const {
  return look_up(schemas_, name, kind, other_names);
}

const Interface& ModuleScope::interface(const ast::Name& name) const {
  return look_up(interfaces_, name, "interface", {});
}

StreamView ModuleScope::stream(const ast::Path& path, std::vector<std::string> other_names) const {
  if (find_table(path) != nullptr) {
    const std::string table = joined(path.parts, ".");
    fail_at(path.where, fmt::format("{} is a table, and a stream is needed here", table),
            fmt::format("join it with a plain JOIN, or read CHANGES({})", table));
  }
  std::vector<std::string> parts = path.parts;
  if (parts.size() > 1 && equal_ignoring_case(parts.back(), "REJECT") && !find_stream(joined(parts, "."))) {
    parts.back() = "REJECT";
  }
  const ast::Name name{joined(parts, "."), path.where};
  if (const auto stream = find_stream(name.text)) return *stream;
  if (is_poisoned(parts.front())) throw AlreadyReported();
  if (name.text == kConnections && connections_) return connections_(path.where);
  std::ranges::move(names_in(streams_), std::back_inserter(other_names));
  std::ranges::move(names_in(tables_), std::back_inserter(other_names));
  fail_unknown(name, "stream", other_names);
}

const TableView* ModuleScope::find_table(const ast::Path& path) const {
  const auto found = tables_.find(joined(path.parts, "."));
  return found == tables_.end() ? nullptr : &found->second;
}

const TableView& ModuleScope::table(const ast::Path& path) const {
  const ast::Name name{joined(path.parts, "."), path.where};
  if (find_stream(name.text))
    fail_at(path.where, fmt::format("{} is a stream, and a table is needed here", name.text));
  return look_up(tables_, name, "table");
}

const SqlFunction* ModuleScope::find_function(const std::string& name, std::size_t visible) const {
  const auto found = functions_.by_name.find(name);
  return found != functions_.by_name.end() && found->second.position < visible ? found->second.declared.get()
                                                                               : nullptr;
}

const NativeOverloads* ModuleScope::find_native_function(const std::string& name) const {
  const auto found = extensions_.functions.find(name);
  return found == extensions_.functions.end() ? nullptr : &found->second;
}

std::vector<std::string> ModuleScope::function_names() const {
  std::vector<std::string> names = names_in(functions_.by_name);
  for (const auto& [name, overloads] : extensions_.functions) names.push_back(name);
  return names;
}

std::optional<StreamView> ModuleScope::find_stream(const std::string& name) const {
  const auto found = streams_.find(name);
  return found == streams_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> ModuleScope::parameter_names() const { return names_in(parameters_); }

std::map<std::string, Schema> ModuleScope::schemas() const {
  std::map<std::string, Schema> all;
  for (const auto& [name, entry] : schemas_.by_name) all.emplace(name, entry.declared->fields);
  return all;
}

}  // namespace weir::plan

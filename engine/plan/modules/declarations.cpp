#include "plan/modules/declarations.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/expressions/schema_resolver.hpp"
#include "plan/expressions/sql_functions.hpp"

namespace weir::plan {
namespace {

constexpr std::size_t kMaxImportDepth = 64;

}  // namespace

void Declarations::declare(const ast::Statement& statement, const ModuleFile& file, ModuleScope& scope) {
  std::visit(
      Overloaded{
          [](const ast::InvalidStatement&) { throw AlreadyReported(); },
          [&](const ast::CreateSchema& schema) {
            scope.declare(SchemaResolver(scope, evaluator_).named_schema(schema, diagnostics_));
          },
          [&](const ast::CreateFunction& function) { scope.declare(checked_function(function, scope)); },
          [&](const ast::CreateInterface& interface) { scope.declare(interface_of(interface, scope)); },
          [&](const ast::Import& other) { import(other, file, scope); }, [](const auto&) {}},
      statement.body);
}

Interface Declarations::interface_of(const ast::CreateInterface& statement, const ModuleScope& scope) const {
  Interface interface{statement.name, {}};
  std::set<std::string_view> names;
  for (const ast::CreateStream& stream : statement.streams) {
    if (!names.insert(stream.name.text).second)
      fail_at(stream.name.where,
              fmt::format("the interface has a stream called '{}' already", stream.name.text));
    interface.streams.push_back(
        {stream.role, stream.name,
         SchemaResolver(scope, evaluator_).schema_of(*stream.schema, stream.name, diagnostics_)});
  }
  return interface;
}

void Declarations::import(const ast::Import& statement, const ModuleFile& importer, ModuleScope& scope) {
  const Location& where = statement.file.where;
  const ModuleFile& file = files_.find(statement.file);
  std::vector<const ModuleFile*> chain = importing_;
  chain.push_back(&importer);
  if (const auto again = std::ranges::find(chain, &file); again != chain.end()) {
    std::string names;
    for (auto link = again; link != chain.end(); ++link) names += (*link)->source->name() + " -> ";
    fail_at(where, fmt::format("these imports form a cycle: {}{}", names, file.source->name()),
            "move what the files share into one of its own");
  }
  if (chain.size() > kMaxImportDepth)
    fail_at(where, fmt::format("imports are nested too deeply: the limit is {} levels", kMaxImportDepth));
  const auto [imported, is_new] = imported_.try_emplace(&file, "", files_.registry_for(file));
  if (is_new) {
    importing_.push_back(&importer);
    read(file, imported->second);
    importing_.pop_back();
  }
  scope.import(imported->second, where);
}

void Declarations::import_all(const ModuleFile& file, ModuleScope& scope) {
  ModuleScope& own = imported_.try_emplace(&file, "", files_.registry_for(file)).first->second;
  read(file, own);
  diagnostics_.throw_if_errors();
  scope.import(own, {file.source});
  for (const ast::Statement& statement : file.statements) {
    if (const auto* other = std::get_if<ast::Import>(&statement.body)) import(*other, file, scope);
  }
}

void Declarations::read(const ModuleFile& file, ModuleScope& scope) {
  for (const ast::Statement& statement : file.statements) {
    if (diagnostics_.is_full()) break;
    const bool is_declared = attempt(diagnostics_, [&] {
      if (const auto* parameter = std::get_if<ast::CreateParameter>(&statement.body))
        declare_default(*parameter, scope);
      declare(statement, file, scope);
    });
    if (!is_declared) poison_names_of(statement, scope);
  }
}

// An imported file's parameters are not exported, but its own declarations may use their defaults.
void Declarations::declare_default(const ast::CreateParameter& parameter, ModuleScope& scope) const {
  const auto& [name, form, syntax] = parameter;
  if (!syntax) return scope.declare_parameter(name, nullptr);
  const Type type = SchemaResolver(scope, evaluator_).type_of(form);
  Value value =
      ExpressionBinder(scope, evaluator_).constant(*syntax, type, fmt::format("parameter '{}'", name.text));
  scope.declare_parameter(name, literal(name.where, type, std::move(value)));
}

void poison_connection(const ast::Binding& binding, ModuleScope& scope) {
  if (const auto* path = std::get_if<ast::Path>(&binding.connection)) scope.poison(path->parts.front());
}

void poison_names_of(const ast::Statement& statement, ModuleScope& scope) {
  std::visit(
      Overloaded{[&](const ast::InvalidStatement& unreadable) {
                   for (const std::string& word : unreadable.words) {
                     scope.poison(word);
                     scope.poison(lower_case(word));
                   }
                   if (unreadable.words.empty() || equal_ignoring_case(unreadable.words.front(), "IMPORT"))
                     scope.poison_imports();
                 },
                 [&](const ast::LoadModule& load) {
                   scope.poison(load.instance.text);
                   for (const ast::Binding& output : load.outputs) poison_connection(output, scope);
                 },
                 [&](const ast::Import&) { scope.poison_imports(); }, [](const ast::Insert&) {},
                 [](const ast::Update&) {}, [](const ast::Implements&) {}, [](const ast::Test&) {},
                 [&](const auto& create) { scope.poison(create.name.text); }},
      statement.body);
}

}  // namespace weir::plan

// The symbol table of a module: its parameters, schemas, functions, interfaces, streams and tables.
#pragma once

#include <map>
#include <set>

#include "plan/expressions/native_calls.hpp"
#include "plan/table/table_view.hpp"
#include "weir/registry.hpp"

namespace weir::plan {

/// Thrown on the use of a name whose declaration has already failed, so that one mistake produces one
/// message.
struct AlreadyReported : std::exception {};

class ModuleScope;

struct NamedSchema {
  ast::Name name;
  Schema fields;
  /// The columns that a job script's REJECT connector keeps from the reject stream of an input with this
  /// schema.
  std::optional<Schema> rejects = {};
};

/// A CREATE FUNCTION, which is inlined at each call.
struct SqlFunction {
  const ast::Name& name;
  const ast::CreateFunction& syntax;
  /// The body sees the names of this scope, but only its first `earlier_functions` functions.
  const ModuleScope& scope;
  std::size_t earlier_functions;
  /// The size and depth of the body, with the functions that it calls inlined.
  std::size_t size;
  std::size_t depth;
};

struct Interface {
  struct Stream {
    ast::StreamRole role;
    ast::Name name;
    Schema schema;
  };

  ast::Name name;
  std::vector<Stream> streams;
};

/// The names that one instance of a module, or one imported file, has declared so far.
class ModuleScope {
 public:
  /// `prefix` is the instance's path with a slash after it, or empty for the top module.
  ModuleScope(std::string prefix, const Registry& registry)
      : prefix_(std::move(prefix)), extensions_(detail::Extensions::of(registry)) {}
  ModuleScope(const ModuleScope&) = delete;
  ModuleScope& operator=(const ModuleScope&) = delete;

  bool is_top() const { return prefix_.empty(); }
  const std::string& prefix() const { return prefix_; }
  std::string path_of(const std::string& name) const { return prefix_ + name; }

  void declare_parameter(const ast::Name& name, Expr value);
  void declare(NamedSchema schema) { schemas_.add(std::move(schema)); }
  void declare(SqlFunction function) { functions_.add(function); }
  void declare(Interface interface) { interfaces_.add(std::move(interface)); }
  /// Imports what `file` itself declares, but not what it imports. `file` must outlive this scope.
  void import(const ModuleScope& file, const Location& where);

  void declare_instance(const ast::Name& name);
  /// Throws if a stream or a table cannot be given this name.
  void check_stream_name(const ast::Name& name) const;
  /// `name` is as a query writes it: `Bars`, `fast.Mean`, `Trades.REJECT`.
  void declare_stream(const std::string& name, StreamView stream) { streams_[name] = stream; }
  /// `find` adds CONNECTIONS to the plan. It is called only if the module reads that name without declaring
  /// it.
  void offer_connections(std::function<StreamView(const Location&)> find) { connections_ = std::move(find); }
  void declare_table(const std::string& name, TableView table) { tables_.emplace(name, std::move(table)); }

  /// Marks a name that a failed statement may have been meant to declare. Using the name then throws
  /// AlreadyReported, instead of reporting it as unknown.
  void poison(const std::string& name) { poisoned_.insert(name); }
  /// Poisons every unknown schema, function and interface, as a failed IMPORT may have been meant to declare
  /// any of them.
  void poison_imports() { has_poisoned_imports_ = true; }
  bool is_poisoned(const std::string& name) const { return poisoned_.contains(name); }
  bool may_lack_import(const std::string& name) const { return has_poisoned_imports_ || is_poisoned(name); }

  // The lookups below throw for an unknown name. `other_names` are further candidates for "did you mean".
  const Expr& parameter(const ast::Name& name) const;
  const NamedSchema& schema(const ast::Name& name, std::string_view kind = "schema",
                            const std::vector<std::string>& other_names = {}) const;
  const Interface& interface(const ast::Name& name) const;
  StreamView stream(const ast::Path& path, std::vector<std::string> other_names = {}) const;
  const TableView& table(const ast::Path& path) const;

  /// Searches the first `visible` functions. Returns null if there is no match.
  const SqlFunction* find_function(const std::string& name, std::size_t visible) const;
  /// Returns null if the Registry has no such function.
  const NativeOverloads* find_native_function(const std::string& name) const;
  std::size_t function_count() const { return functions_.by_name.size(); }
  std::vector<std::string> function_names() const;
  /// Returns a hint if an imported file imports the function, as imports are not transitive. Otherwise
  /// returns an empty string.
  std::string hidden_function_hint(const std::string& name) const { return functions_.hidden_hint(name); }

  std::optional<StreamView> find_stream(const std::string& name) const;
  /// Returns null if there is no such table.
  const TableView* find_table(const ast::Path& path) const;
  std::vector<std::string> parameter_names() const;
  std::map<std::string, Schema> schemas() const;

  /// Tracks the "given" parameters: those whose values come from outside the SQL, and so may be secret.
  struct GivenParameters {
    std::set<std::string> names;
    /// How many times a given parameter has been read, and how many constants have been computed from one.
    std::size_t reads = 0;
    std::size_t constants = 0;
  };
  GivenParameters& given() const { return given_; }

 private:
  /// The declarations of one kind that IMPORT brings in.
  template <class Declared>
  struct Importable {
    struct Entry {
      std::shared_ptr<const Declared> declared;
      bool is_own;
      std::size_t position;
    };

    void add(Declared declared);
    void import(const Importable& file, const Location& where);
    std::string hidden_hint(const std::string& name) const;

    std::string_view kind;
    std::map<std::string, Entry> by_name = {};
    std::vector<const Importable*> imported = {};
  };

  template <class Declared>
  const Declared& look_up(const Importable<Declared>& declared, const ast::Name& name, std::string_view kind,
                          std::vector<std::string> candidates) const;
  template <class Declared>
  const Declared& look_up(const std::map<std::string, Declared>& declared, const ast::Name& name,
                          std::string_view kind) const;

  std::string prefix_;
  const detail::Extensions& extensions_;
  std::function<StreamView(const Location&)> connections_;
  std::map<std::string, Expr> parameters_;
  mutable GivenParameters given_;
  Importable<NamedSchema> schemas_{"a schema"};
  Importable<SqlFunction> functions_{"a function"};
  Importable<Interface> interfaces_{"an interface"};
  std::map<std::string, StreamView> streams_;
  std::map<std::string, TableView> tables_;
  std::set<std::string> instances_;
  std::set<std::string> poisoned_;
  bool has_poisoned_imports_ = false;
};

}  // namespace weir::plan

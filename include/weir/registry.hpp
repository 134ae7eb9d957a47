// Extends Weir with modules, functions, sources, sinks and formats that are written in C++.
#pragma once

#include "weir/detail/extensions.hpp"
#include "weir/version.hpp"

namespace weir {

/// The C++ code that SQL and configs may use. A registry is a value: a project keeps a copy of what it
/// needs, so later additions do not reach it. A mistake throws weir::Error.
class Registry {
 public:
  /// Registers a module, so that LOAD MODULE 'name' makes a `Module(context, arguments...)`; see module.hpp.
  /// It takes precedence over a file of that name. The arguments are copied, and passed as const references.
  template <class Module, class... Arguments>
  void add_module(std::string name, Arguments... arguments) {
    extensions_.add(detail::NativeModule{std::move(name), std::string(Module::kDeclarations),
                                         [... arguments = std::move(arguments)](ModuleContext& context) {
                                           return std::make_shared<Module>(context, arguments...);
                                         }});
  }

  /// Makes a function or a lambda a scalar function of SQL, ahead of any built-in one of that name. Its
  /// parameters and result have the types of a struct's members, and one name may have several signatures.
  ///
  /// If a parameter that is not a std::optional gets a NULL, the result is NULL and the function is not
  /// called. What it throws is a row error. It must return the same result for the same arguments, and
  /// projects on several threads may call it at once.
  template <class Function>
  void add_function(std::string name, Function function) {
    extensions_.add(detail::native_function(std::move(name), std::function(std::move(function))));
  }

  /// Adds a kind of source, which a config chooses by giving `key`; see connector.hpp. It takes precedence
  /// over a built-in one of that key.
  void add_source(const std::string& key, detail::SourceFactory make);
  void add_sink(const std::string& key, detail::SinkFactory make);
  /// Adds a format, which takes precedence over a built-in one of its name; see format.hpp.
  void add_format(Format format);

  /// Loads a shared library, and runs its WEIR_PLUGIN on this registry. The library must have been built
  /// against this version of Weir, and is never unloaded.
  void add_plugin(const std::string& path);

 private:
  friend struct detail::Extensions;

  detail::Extensions extensions_;
};

}  // namespace weir

/// Starts the one function that makes a shared library a plug-in:
///
///   WEIR_PLUGIN(registry) { registry.add_module<Throttle>("throttle"); }
// NOLINTBEGIN(bugprone-macro-parentheses): it names a parameter.
#define WEIR_PLUGIN(registry)                                                                              \
  extern "C" [[gnu::visibility("default")]] const char* weir_plugin_version() { return ::weir::kVersion; } \
  extern "C" [[gnu::visibility("default")]] void weir_plugin_register(::weir::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)

// The Registry of native modules, functions, connectors and formats, and the loading of plug-ins into it.
#include "weir/registry.hpp"

#include <algorithm>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/struct_match.hpp"
#include "weir/error.hpp"
#include "weir/format.hpp"

namespace weir {
namespace detail {
namespace {

bool is_plain_name(std::string_view lower) {
  return !lower.empty() && !is_digit(lower.front()) &&
         std::ranges::all_of(lower, [](char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z'); });
}

template <class Value>
void add_named(std::map<std::string, Value>& all, const std::string& name, Value value,
               std::string_view kind) {
  if (!is_plain_name(name))
    throw Error(fmt::format("'{}' cannot name a {}, which takes only small letters, digits and '_'",
                            excerpt(name), kind));
  if (all.contains(name)) throw Error(fmt::format("the registry has a {} called '{}' already", kind, name));
  all[name] = std::move(value);
}

}  // namespace

const Extensions& Extensions::of(const Registry& registry) { return registry.extensions_; }

Extensions& Extensions::of(Registry& registry) { return registry.extensions_; }

void Extensions::add(NativeModule module) {
  const std::string name = module.name;
  if (!modules.try_emplace(name, std::make_shared<const NativeModule>(std::move(module))).second)
    throw Error(fmt::format("the registry has a module called '{}' already", excerpt(name)));
}

void Extensions::add(NativeFunction function) {
  function.name = lower_case(function.name);
  if (!is_plain_name(function.name)) {
    throw Error(fmt::format("'{}' cannot be a function's name, which has only letters, digits and '_'",
                            excerpt(function.name)));
  }
  auto& overloads = functions[function.name];
  for (const auto& other : overloads) {
    if (std::ranges::equal(other->parameters, function.parameters, {}, type_of, type_of))
      throw Error(fmt::format("the registry has a function '{}' with these parameters already", other->name));
  }
  overloads.push_back(std::make_shared<const NativeFunction>(std::move(function)));
}

}  // namespace detail

void Registry::add_source(const std::string& key, detail::SourceFactory make) {
  detail::add_named(extensions_.sources, key, std::move(make), "source");
}

void Registry::add_sink(const std::string& key, detail::SinkFactory make) {
  detail::add_named(extensions_.sinks, key, std::move(make), "sink");
}

void Registry::add_format(Format format) {
  const std::string name = format.name;
  detail::add_named(extensions_.formats, name, std::make_shared<const Format>(std::move(format)), "format");
}

void Registry::add_plugin(const std::string& path) {
  // A path with no slash would be looked for among the system's libraries.
  void* library = ::dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(fmt::format("cannot load the plug-in {}: {}", path, ::dlerror()));
  const auto version = reinterpret_cast<const char* (*)()>(::dlsym(library, "weir_plugin_version"));
  const auto add_to = reinterpret_cast<void (*)(Registry&)>(::dlsym(library, "weir_plugin_register"));
  if (version == nullptr || add_to == nullptr)
    throw Error(fmt::format("{} is not a plug-in, as it has no WEIR_PLUGIN", path));
  if (std::string_view(version()) != kVersion) {
    throw Error(fmt::format("the plug-in {} was built against Weir {}, and must be built again for {}", path,
                            version(), kVersion));
  }
  Registry larger = *this;
  add_to(larger);
  *this = std::move(larger);
}

}  // namespace weir

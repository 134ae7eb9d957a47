#include "runtime/config/config.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "base/text.hpp"
#include "formats/value/significant_digits.hpp"
#include "runtime/config/config_secrets.hpp"

namespace weir {
namespace {

// toml++ recurses once for each dot in a key, and keys can nest across lines.
constexpr std::size_t kMaxDotsInKeys = 8000;

std::string default_data_dir(const std::filesystem::path& config) {
  const std::string name = config.stem().string() + ".data";
  // systemd lists the folders of a unit's StateDirectory there, with colons between them.
  const char* const listed = std::getenv("STATE_DIRECTORY");
  const std::string_view folders = listed != nullptr ? listed : "";
  return (folders.empty() ? config.parent_path() : folders.substr(0, folders.find(':'))) / name;
}

class ConfigReader {
 public:
  explicit ConfigReader(std::shared_ptr<const SourceFile> file) : file_(std::move(file)) {}

  Config read() const {
    const toml::table top = parse();
    allow_only(top, {"module_path", "plugins", "projects", "sources", "sinks", "connections", "stores",
                     "peers", "server", "data_dir", "sync", "checkpoint_interval", "checkpoint_size",
                     "keep_journal", "cluster"});
    Config config;
    config.file = file_->name();
    read_storage(top, config);
    for (const toml::node* folder : elements_of(top, "module_path", "a list of folders"))
      config.module_path.push_back(path_of(*folder));
    for (const toml::node* plugin : elements_of(top, "plugins", "a list of shared libraries"))
      config.plugins.push_back({path_of(*plugin), place_of(plugin->source())});
    for (const auto& [name, project] : members_of(top, "projects"))
      config.projects.push_back(read_project(*name, table_of(*project)));
    for (const toml::node* source : elements_of(top, "sources", "written [[sources]]"))
      config.sources.push_back(read_connector(table_of(*source)));
    for (const toml::node* sink : elements_of(top, "sinks", "written [[sinks]]"))
      config.sinks.push_back(read_connector(table_of(*sink)));
    for (const auto& [name, connection] : members_of(top, "connections"))
      config.connections.push_back(read_connection(*name, table_of(*connection), config));
    for (const auto& [name, store] : members_of(top, "stores"))
      config.stores.push_back({name_of(*name), settings_of(table_of(*store), {})});
    for (const auto& [name, peer] : members_of(top, "peers"))
      config.peers.push_back({name_of(*name), settings_of(table_of(*peer), {})});
    if (const toml::node* server = top.get("server")) {
      config.server = settings_of(table_of(*server), {"hosts"});
      for (const toml::node* host : elements_of(table_of(*server), "hosts", "a list of names"))
        config.server_hosts.push_back(text_of(*host));
    }
    if (const auto cluster = top.find("cluster"); cluster != top.end())
      config.cluster = {name_of(cluster->first), settings_of(table_of(cluster->second), {})};
    if (config.projects.empty() && !top.contains("server"))
      fail_at({file_}, "the config has no project",
              "add [projects.NAME], and under it module = \"FILE.sql\"");
    return config;
  }

 private:
  using Member = std::pair<const toml::key*, const toml::node*>;

  // Any dot with a `=` or `]` later in its line may be part of a key.
  void refuse_deep_keys() const {
    std::size_t in_keys = 0;
    std::size_t undecided = 0;
    for (std::uint32_t at = 0; at < file_->text().size(); ++at) {
      const char character = file_->text()[at];
      if (character == '.') ++undecided;
      if (character == '\n') undecided = 0;
      if (character == '=' || character == ']') in_keys += std::exchange(undecided, 0);
      if (in_keys > kMaxDotsInKeys)
        fail_at({file_, at, 1},
                fmt::format("a config's keys may have at most {} dots in all", kMaxDotsInKeys));
    }
  }

  toml::table parse() const {
    refuse_deep_keys();
    try {
      return toml::parse(file_->text());
    } catch (const toml::parse_error& error) {
      const Location where = place_of(error.source());
      // toml++ reports some mistakes at the character after the value.
      const std::string near =
          file_->masked_text(where.offset - std::min(where.offset, 1U), where.offset + 1);
      fail_at(where, near.find(kMask) == std::string::npos ? std::string(error.description())
                                                           : without_quoted_value(error.description()));
    }
  }

  void read_storage(const toml::table& top, Config& config) const {
    const toml::node* folder = top.get("data_dir");
    const bool is_off = folder != nullptr && folder->value_exact<bool>() == false;
    const bool has_journal = folder != nullptr ? !is_off : !top.contains("cluster");
    config.has_daemon_keys = folder != nullptr || top.contains("server") || top.contains("cluster");
    const auto setting = [&](const std::string& key) -> std::optional<Setting> {
      const toml::node* value = top.get(key);
      if (value == nullptr) return std::nullopt;
      const Location where = place_of(value->source());
      if (!has_journal) fail_at(where, fmt::format("'{}' needs data_dir to name a folder", key));
      config.has_daemon_keys = true;
      return Setting{key, text_of(*value), where};
    };
    journal::Options options;
    if (const auto sync = setting("sync")) options.syncs = sync->as_flag();
    if (const auto size = setting("checkpoint_size")) options.checkpoint_size = size->as_size();
    if (const auto keep = setting("keep_journal")) options.keep = keep->as_amount(Type::Interval);
    if (const auto interval = setting("checkpoint_interval")) {
      options.checkpoint_interval = interval->as_amount(Type::Interval);
      if (options.checkpoint_interval == 0) fail_at(interval->where, "checkpoint_interval cannot be 0");
    }
    if (!has_journal) return;
    if (folder == nullptr) {
      config.default_storage = Storage{default_data_dir(file_->name()), {}, options};
      return;
    }
    const Location where = place_of(folder->source());
    if (!folder->is_string() || text_of(*folder).empty())
      fail_at(where, "data_dir must name a folder, or be false");
    std::string path = path_of(*folder);
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    config.storage = Storage{std::move(path), where, options};
  }

  ProjectConfig read_project(const toml::key& name, const toml::table& table) const {
    const toml::node& module = required(table, "module");
    ProjectConfig project{name_of(name), {path_of(module), place_of(module.source())}};
    for (const auto& [key, value] : members_of(table, "parameters"))
      project.parameters.push_back({name_of(*key), text_of(*value)});
    for (const auto& [key, value] : members_of(table, "bindings"))
      project.bindings.push_back({name_of(*key), text_of(*value)});
    project.settings = settings_of(table, {"module", "parameters", "bindings"});
    return project;
  }

  ConnectorConfig read_connector(const toml::table& table) const {
    const toml::node& stream = required(table, "stream");
    const Location where = place_of(stream.source());
    const plan::StreamUri uri = stream_named(text_of(stream), where);
    return {uri.project, uri.path, where, settings_of(table, {"stream"})};
  }

  NamedSettings read_connection(const toml::key& key, const toml::table& table, const Config& config) const {
    const ast::Name name = name_of(key);
    const auto names_it = [&](const ConnectorConfig& source) {
      const Setting* connection = source.settings.find("connection");
      return connection != nullptr && connection->text == name.text;
    };
    if (std::ranges::none_of(config.sources, names_it))
      fail_at(name.where, fmt::format("the connection '{}' has no source", excerpt(name.text)),
              fmt::format("add [[sources]] with connection = \"{}\"", excerpt(name.text)));
    return {name, settings_of(table, {})};
  }

  Settings settings_of(const toml::table& table, const std::vector<std::string_view>& except) const {
    Settings settings;
    for (const auto& [key, value] : in_written_order(table)) {
      if (std::ranges::find(except, key->str()) == except.end()) flatten(name_of(*key), *value, settings);
    }
    return settings;
  }

  // An empty table stays as a key with no text, since `generate = {}` chooses a source.
  void flatten(const ast::Name& key, const toml::node& value, Settings& settings) const {
    if (value.is_array() && (key.text == "broadcast" || key.text == "servers" || key.text == "nats")) {
      std::vector<std::string> items;
      for (const toml::node& item : *value.as_array()) items.push_back(text_of(item));
      return settings.set({key.text, joined(items), key.where});
    }
    Setting setting{key.text, "", key.where};
    if (value.is_array() && key.text == "send") {
      setting.items.emplace();
      for (const toml::node& item : *value.as_array())
        setting.items->push_back(text_of(item, &setting.variables));
      return settings.set(std::move(setting));
    }
    // Otherwise the error about the missing file would quote the private key.
    if ((key.text == "tls_key" || key.text == "credentials") && is_pem_text(text_of(value)))
      fail_at(key.where, fmt::format("'{}' must name a file, and not hold the file's text", key.text));
    const toml::table* table = value.as_table();
    if (table == nullptr) setting.text = text_of(value, &setting.variables);
    if (table == nullptr || table->empty()) return settings.set(std::move(setting));
    for (const auto& [inner, inner_value] : in_written_order(*table))
      flatten({key.text + "." + std::string(inner->str()), place_of(inner->source())}, *inner_value,
              settings);
  }

  void allow_only(const toml::table& table, const std::vector<std::string>& known) const {
    Settings keys;
    for (const auto& [key, value] : in_written_order(table))
      keys.set({std::string(key->str()), "", place_of(key->source())});
    keys.allow_only(known);
  }

  const toml::node& required(const toml::table& table, const std::string& key) const {
    if (const toml::node* value = table.get(key)) return *value;
    for (const auto& [other, value] : table) {
      if (near_miss(other.str(), {key})) {
        fail_at(place_of(other.source()), fmt::format("unknown key '{}'", excerpt(other.str())),
                suggestion(other.str(), {key}));
      }
    }
    fail_at(place_of(table.source()), fmt::format("the key '{}' is missing", key));
  }

  std::vector<const toml::node*> elements_of(const toml::table& parent, std::string_view key,
                                             std::string_view shape) const {
    const toml::node* value = parent.get(key);
    if (value == nullptr) return {};
    if (!value->is_array()) fail_at(place_of(value->source()), fmt::format("'{}' must be {}", key, shape));
    std::vector<const toml::node*> elements;
    for (const toml::node& element : *value->as_array()) elements.push_back(&element);
    return elements;
  }

  std::vector<Member> members_of(const toml::table& parent, std::string_view key) const {
    const toml::node* value = parent.get(key);
    return value == nullptr ? std::vector<Member>() : in_written_order(table_of(*value));
  }

  static std::vector<Member> in_written_order(const toml::table& table) {
    std::vector<Member> members;
    for (const auto& [key, value] : table) members.emplace_back(&key, &value);
    std::ranges::sort(members, [](const Member& a, const Member& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    return members;
  }

  const toml::table& table_of(const toml::node& value) const {
    if (!value.is_table()) fail_at(place_of(value.source()), "expected a table of keys and values");
    return *value.as_table();
  }

  /// Adds the values that `${NAME}` puts into the text to `variables`, if that is given.
  std::string text_of(const toml::node& value, std::vector<std::string>* variables = nullptr) const {
    const Location where = place_of(value.source());
    if (!value.is_value()) fail_at(where, "expected a single value");
    if (const auto* text = value.as_string()) return with_environment(text->get(), where, variables);
    if (const auto* number = value.as_integer()) return std::to_string(number->get());
    if (const auto* number = value.as_floating_point()) return text_of_float(number->get(), where);
    std::ostringstream text;
    text << toml::node_view(value);
    return text.str();
  }

  // toml++ keeps only the nearest double. Its shortest text is used where that is the same number, so that
  // respelling 1.5 as 1.50 is no edit of a project.
  static std::string text_of_float(double nearest, const Location& where) {
    std::string shortest = fmt::format("{}", nearest);
    std::string written(where.text());
    std::erase(written, '_');
    return significant_digits(written) == significant_digits(shortest) ? shortest : written;
  }

  static std::string with_environment(std::string text, const Location& where,
                                      std::vector<std::string>* variables) {
    for (std::size_t start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
      const std::size_t end = text.find('}', start);
      if (end == std::string::npos) fail_at(where, "this ${ is never closed");
      const std::string name = text.substr(start + 2, end - start - 2);
      const char* value = std::getenv(name.c_str());
      // Anything but a plain name is more likely a part of a password.
      if (value == nullptr)
        fail_at(where, fmt::format("the environment has no variable '{}'",
                                   names_a_variable("${" + name + "}") ? excerpt(name) : kMask));
      if (variables != nullptr) variables->emplace_back(value);
      text.replace(start, end + 1 - start, value);
      start += std::string_view(value).size();
    }
    return text;
  }

  std::string path_of(const toml::node& value) const {
    return std::filesystem::path(file_->name()).parent_path() / text_of(value);
  }

  ast::Name name_of(const toml::key& key) const { return {std::string(key.str()), place_of(key.source())}; }

  Location place_of(const toml::source_region& region) const {
    const std::uint32_t begin = file_->offset_at(region.begin.line, region.begin.column);
    const std::uint32_t end = file_->offset_at(region.end.line, region.end.column);
    return {file_, begin, std::max(begin, end) - begin};
  }

  std::shared_ptr<const SourceFile> file_;
};

}  // namespace

ProjectId Config::project_named(std::string_view name, const Location& where) const {
  std::vector<std::string> names;
  for (const ProjectConfig& project : projects) {
    if (project.name.text == name) return names.size();
    names.push_back(project.name.text);
  }
  fail_at(where, fmt::format("there is no project '{}'", excerpt(name)), suggestion(name, names));
}

void Config::serve() {
  is_served = true;
  if (!storage) storage = default_storage;
}

void Config::qualify_drops() {
  for (std::string& drop : drops) {
    const auto is_named = [&](const ProjectConfig& project) {
      return drop.starts_with(project.name.text + "/");
    };
    if (std::ranges::any_of(projects, is_named)) continue;
    if (projects.size() != 1)
      fail_at({}, fmt::format("--drop {} names no project", excerpt(drop)), "write PROJECT/NAME");
    drop.insert(0, projects.front().name.text + "/");
  }
}

std::vector<std::string> Config::drops_of(const std::string& project) const {
  std::vector<std::string> own;
  for (const std::string& drop : drops) {
    if (drop.starts_with(project + "/")) own.push_back(drop.substr(project.size() + 1));
  }
  return own;
}

std::string Config::folder() const { return std::filesystem::path(file).parent_path(); }

void fail_needs_connectors(const Location& where, std::string_view what) {
  fail_at(where, fmt::format("{} needs the network, which this program has not asked for", what),
          "link weir::connectors, and call weir::add_connectors(options.registry)");
}

void Config::prepare() {
  const auto& kinds = detail::Extensions::of(registry).stores;
  for (const auto& [name, settings] : peers) settings.allow_only({"token", "tls_ca", "tls_elsewhere"});
  for (const auto& [name, settings] : stores) {
    if (name.text == plan::kMemoryStore) fail_at(name.where, "the store 'memory' is built in");
    if (kinds.empty()) fail_needs_connectors(name.where, "a shared store");
    const auto kind = std::ranges::find_if(
        kinds, [&own = settings](const auto& each) { return own.find(each.first) != nullptr; });
    if (kind == kinds.end())
      fail_at(name.where,
              fmt::format("the store '{}' needs the key {}", excerpt(name.text), kinds.begin()->first));
    store_drivers[name.text] = kind->second(settings);
  }
  for (const auto& [path, where] : plugins) {
    try {
      registry.add_plugin(path);
    } catch (const Error& error) {
      fail_at(where, error.what());
    }
  }
}

plan::StreamUri stream_named(std::string_view text, const Location& where) {
  if (text.starts_with("weir:") || text.starts_with("weirs:")) {
    plan::StreamUri uri = plan::StreamUri::parse(text, where);
    if (!uri.host.empty())
      fail_at(where, "a stream of another daemon is reached only by a project's binding");
    return uri;
  }
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos)
    fail_at(where, fmt::format("'{}' names no project", excerpt(masked_url(text))), "write PROJECT/STREAM");
  return {std::string(text.substr(0, slash)), std::string(text.substr(slash + 1))};
}

Config read_config(const std::string& path, FileSystem& files) {
  const auto file = std::make_shared<SourceFile>(path, read_source_text(files, path));
  file->set_secrets(secrets_in_config(file->text()));
  return ConfigReader(file).read();
}

}  // namespace weir

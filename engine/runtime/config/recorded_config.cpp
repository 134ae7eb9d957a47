#include "runtime/config/recorded_config.hpp"

#include <algorithm>
#include <filesystem>

#include "base/hash.hpp"
#include "syntax/module_parser.hpp"

namespace weir {
namespace {

namespace fs = std::filesystem;
using journal::ProjectCode;

constexpr const char* kParameter = "parameter:";
constexpr const char* kBinding = "binding:";
constexpr const char* kSetting = "setting:";

fs::path path_from(const std::string& folder, const std::string& path) {
  const auto from_root = [](const std::string& each) {
    return (fs::current_path() / each).lexically_normal();
  };
  return from_root(path).lexically_relative(from_root(folder));
}

ProjectCode::Texts keys_of(const ProjectConfig& project) {
  ProjectCode::Texts keys;
  for (const auto& [name, text] : project.parameters) keys[kParameter + name.text] = text;
  for (const auto& [name, text] : project.bindings) keys[kBinding + name.text] = text;
  for (const Setting& setting : project.settings.all()) keys[kSetting + setting.key] = setting.text;
  return keys;
}

std::string text_in(const ProjectCode::Texts& texts, const std::string& name) {
  return texts.contains(name) ? texts.at(name) : "";
}

// Lists the top module first. Standard modules are left out, so that upgrading Weir does not count as an
// edit.
ProjectCode::Origin origin_in(const Config& config, const ProjectCode& code) {
  ProjectCode::Origin origin;
  std::map<std::pair<bool, std::string>, const std::string*> own;
  const fs::path module = path_from(config.folder(), code.module);
  for (const auto& [path, text] : code.files) {
    const fs::path name = path_from(config.folder(), path);
    const bool is_standard =
        !code.module_path.empty() && *path_from(code.module_path.back(), path).begin() != "..";
    if (name == module || !is_standard) own[{name != module, name}] = &text;
  }
  Fingerprint hash;
  for (const auto& [order, text] : own) {
    origin.config_files.push_back(order.second);
    hash.add(*text);
  }
  origin.config_hash = hash.value();
  return origin;
}

bool is_unedited(const Config& config, const ProjectConfig& project, const ProjectCode::Origin& origin,
                 FileSystem& files) {
  if (origin.config_files.empty() ||
      origin.config_files.front() != path_from(config.folder(), project.module.text))
    return false;
  Fingerprint hash;
  for (const std::string& name : origin.config_files) {
    const fs::path path = fs::path(config.folder()) / name;
    if (!files.is_file(path)) return false;
    hash.add(read_source_text(files, path));
  }
  return hash.value() == origin.config_hash;
}

bool has_name(const std::vector<plan::NamedText>& texts, const std::string& name) {
  return std::ranges::any_of(texts, [&](const plan::NamedText& each) { return each.name.text == name; });
}

std::set<std::string> parameters_of(const std::string& module, FileSystem& files) {
  std::set<std::string> names;
  if (!files.is_file(module)) return names;
  Diagnostics unreported;
  const auto source = std::make_shared<const SourceFile>(module, read_source_text(files, module));
  for (const ast::Statement& statement : syntax::parse_module(source, unreported)) {
    if (const auto* parameter = std::get_if<ast::CreateParameter>(&statement.body))
      names.insert(parameter->name.text);
  }
  return names;
}

/// Returns the code without its copies of the standard modules that are installed, so that an upgrade reaches
/// it.
std::shared_ptr<const ProjectCode> with_installed_modules(const Config& config, ProjectCode code,
                                                          FileSystem& files) {
  if (code.module_path.empty() || config.module_path.empty())
    return std::make_shared<const ProjectCode>(std::move(code));
  ProjectCode::Texts own;
  for (auto& [path, text] : code.files) {
    const fs::path name = path_from(code.module_path.back(), path);
    const std::string installed = (config.module_path.back() / name).lexically_normal();
    const bool is_standard = *name.begin() != ".." && path != fs::path(code.module).lexically_normal();
    if (!is_standard || !files.is_file(installed)) own[is_standard ? installed : path] = std::move(text);
  }
  code.files = std::move(own);
  code.module_path.back() = config.module_path.back();
  return std::make_shared<const ProjectCode>(std::move(code));
}

/// Returns a config with only the keys that deploys have set or removed, and that have not been edited in the
/// config file since.
ProjectConfig deployed_part(const ProjectConfig& in_config, const std::shared_ptr<const ProjectCode>& code) {
  ProjectCode::Origin origin = code->origin;
  origin.config_keys = keys_of(in_config);
  std::erase_if(origin.given, [&](const std::string& key) {
    return text_in(origin.config_keys, key) != text_in(code->origin.config_keys, key);
  });
  ProjectConfig part{
      .name = in_config.name, .module = {code->module, {}}, .recorded = code, .origin = origin};
  for (const std::string& given : origin.given) {
    const std::string name = given.substr(given.find(':') + 1);
    if (given.starts_with(kBinding)) part.bindings.push_back({{name, {}}, text_in(code->bindings, name)});
    if (given.starts_with(kSetting)) part.settings.set({name, text_in(code->settings, name)});
    if (given.starts_with(kParameter) && code->parameters.contains(name))
      part.parameters.push_back({{name, {}}, code->parameters.at(name)});
  }
  return part;
}

}  // namespace

void complete_code(ProjectCode& code, const Config& config, ProjectId project) {
  const ProjectConfig& own = config.projects[project];
  code.module = own.module.text;
  code.module_path = own.recorded ? own.recorded->module_path : config.module_path;
  for (const NamedSettings& store : config.stores) code.stores.push_back(store.name.text);
  for (const auto& [name, text] : own.parameters) code.parameters[name.text] = text;
  for (const auto& [name, text] : own.bindings) code.bindings[name.text] = text;
  for (const Setting& setting : own.settings.all()) code.settings[setting.key] = setting.text;
  code.origin = own.origin ? *own.origin : origin_in(config, code);
  if (!own.origin) code.origin.config_keys = keys_of(own);
}

ProjectConfig config_of(const std::string& project, const std::shared_ptr<const ProjectCode>& code) {
  ProjectConfig config{
      .name = {project, {}}, .module = {code->module, {}}, .recorded = code, .origin = code->origin};
  for (const auto& [name, text] : code->parameters) config.parameters.push_back({{name, {}}, text});
  for (const auto& [name, text] : code->bindings) config.bindings.push_back({{name, {}}, text});
  for (const auto& [key, text] : code->settings) config.settings.set({key, text});
  return config;
}

ProjectConfig revised(const ProjectConfig& base, ProjectConfig change, FileSystem& files) {
  std::set<std::string> declared = parameters_of(change.module.text, files);
  // A parameter that a deploy has left at its default is not inherited from `base`.
  std::erase_if(declared, [&](const std::string& name) {
    return change.origin && change.origin->given.contains(kParameter + name);
  });
  for (const plan::NamedText& parameter : base.parameters) {
    if (declared.contains(parameter.name.text) && !has_name(change.parameters, parameter.name.text))
      change.parameters.push_back(parameter);
  }
  for (const plan::NamedText& binding : base.bindings) {
    if (!has_name(change.bindings, binding.name.text)) change.bindings.push_back(binding);
  }
  std::erase_if(change.bindings, [](const plan::NamedText& binding) { return binding.text.empty(); });
  Settings all = base.settings;
  for (const Setting& setting : change.settings.all()) all.set(setting);
  change.settings = {};
  for (const Setting& setting : all.all()) {
    if (!setting.text.empty()) change.settings.set(setting);
  }
  return change;
}

ProjectCode::Origin origin_after_deploy(const ProjectCode* running, const ProjectConfig& change) {
  ProjectCode::Origin origin = running != nullptr ? running->origin : ProjectCode::Origin{};
  origin.is_deployed = true;
  for (const auto& [key, text] : keys_of(change)) origin.given.insert(key);
  return origin;
}

bool differs_only_in_standard_modules(const ProjectCode& a, const ProjectCode& b) {
  const auto own_part = [](const ProjectCode& code) {
    return std::tie(code.origin.is_deployed, code.origin.config_hash, code.parameters, code.bindings,
                    code.settings);
  };
  return own_part(a) == own_part(b);
}

void forget_config_keys(ProjectConfig& deployed) {
  for (const auto& [key, text] : deployed.origin->config_keys) deployed.origin->given.insert(key);
}

void restore_deployed(Config& config, const std::string& project,
                      const std::shared_ptr<const ProjectCode>& recorded, FileSystem& files) {
  if (!recorded->origin.is_deployed) return;
  const auto code = with_installed_modules(config, *recorded, files);
  const auto own =
      std::ranges::find(config.projects, project, [](const ProjectConfig& each) { return each.name.text; });
  if (own == config.projects.end()) {
    if (code->origin.config_files.empty()) config.projects.push_back(config_of(project, code));
  } else if (is_unedited(config, *own, code->origin, files)) {
    *own = revised(*own, deployed_part(*own, code), *journal::file_system_of(code->files));
  }
}

}  // namespace weir

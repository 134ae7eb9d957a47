#include "plan/modules/module_files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/modules/standard_modules.hpp"
#include "syntax/job_script/job_script_parser.hpp"
#include "syntax/module_parser.hpp"

namespace weir::plan {

std::string ModuleFiles::identity(const std::string& path) {
  return files_.identity(path, FileSystem::Use::Read).value_or(path);
}

const ModuleFile& ModuleFiles::add(const std::shared_ptr<const SourceFile>& source) {
  const auto parse =
      lower_case(source->name()).ends_with(".jobscript") ? syntax::parse_job_script : syntax::parse_module;
  return by_identity_[identity(source->name())] = {source, parse(source, diagnostics_)};
}

const Registry& ModuleFiles::registry_for(const ModuleFile& module) const {
  const auto has_its_text = [&](const auto& standard) { return standard.second == module.source->text(); };
  const auto is_its_class = [&](const auto& standard) { return standard.second == module.native; };
  const bool is_standard =
      std::ranges::any_of(standard_sql(), has_its_text) ||
      std::ranges::any_of(detail::Extensions::of(standard_natives()).modules, is_its_class);
  return is_standard ? standard_natives() : registry_;
}

ModuleFile& ModuleFiles::built_in(const std::string& name, std::string_view text) {
  const auto [module, is_new] = built_in_.try_emplace(name);
  if (is_new) {
    const auto source = std::make_shared<const SourceFile>(fmt::format("<{}>", name), std::string(text));
    module->second = {source, syntax::parse_module(source, diagnostics_)};
  }
  return module->second;
}

const ModuleFile* ModuleFiles::find_native(const Registry& registry, const std::string& name) {
  const auto& modules = detail::Extensions::of(registry).modules;
  const auto found = modules.find(name);
  if (found == modules.end()) return nullptr;
  ModuleFile& module = built_in(name, found->second->declarations);
  module.native = found->second;
  return &module;
}

const ModuleFile* ModuleFiles::find_standard(const std::string& name) {
  for (const std::string& file : {name + ".sql", name}) {
    if (standard_sql().contains(file)) return &built_in(file, standard_sql().at(file));
  }
  return find_native(standard_natives(), name);
}

const ModuleFile& ModuleFiles::find(const ast::Name& name) {
  namespace fs = std::filesystem;
  // A built-in standard module has no folder, and none of the user's files may shadow what it imports.
  const auto is_asking = [&](const auto& module) {
    return module.second.source == name.where.file && !module.second.native;
  };
  if (const ModuleFile* standard =
          std::ranges::any_of(built_in_, is_asking) ? find_standard(name.text) : nullptr)
    return *standard;
  if (const ModuleFile* native = find_native(registry_, name.text)) return *native;
  std::vector<fs::path> folders{fs::path(name.where.file->name()).parent_path()};
  folders.insert(folders.end(), module_path_.begin(), module_path_.end());
  std::vector<std::string> searched;
  for (const fs::path& folder : folders) {
    searched.push_back(folder.empty() ? "." : folder.string());
    for (const std::string& file : {name.text + ".sql", name.text}) {
      const std::string path = (folder / file).string();
      if (!files_.is_file(path)) continue;
      if (const auto known = by_identity_.find(identity(path)); known != by_identity_.end())
        return known->second;
      try {
        return add(std::make_shared<const SourceFile>(path, read_source_text(files_, path)));
      } catch (const Error& unreadable) {
        fail_at(name.where, unreadable.what());
      }
    }
  }
  if (const ModuleFile* standard = find_standard(name.text)) return *standard;
  std::vector<std::string> natives;
  for (const auto& [native, module] : detail::Extensions::of(registry_).modules) natives.push_back(native);
  fail_at(name.where, fmt::format("cannot find the file '{}'", excerpt(name.text)),
          "looked in " + joined(searched) +
              (natives.empty() ? "" : "; the native modules are " + joined(natives)));
}

std::vector<std::string> ModuleFiles::paths() const {
  std::vector<std::string> all;
  for (const auto& [identity, module] : by_identity_) all.push_back(module.source->name());
  return all;
}

}  // namespace weir::plan

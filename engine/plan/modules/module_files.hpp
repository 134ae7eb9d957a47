// Finds and parses the files that LOAD and IMPORT name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/io/file.hpp"
#include "syntax/ast.hpp"
#include "weir/registry.hpp"

namespace weir::plan {

struct ModuleFile {
  std::shared_ptr<const SourceFile> source;
  ast::Module statements;
  /// Set if the statements are the declarations of a C++ class.
  std::shared_ptr<const detail::NativeModule> native = {};
};

/// Reads each module or job script only once.
class ModuleFiles {
 public:
  ModuleFiles(FileSystem& files, std::vector<std::string> module_path, const Registry& registry,
              Diagnostics& diagnostics)
      : files_(files), module_path_(std::move(module_path)), registry_(registry), diagnostics_(diagnostics) {}

  /// Returns the registry whose functions the module sees. A standard module sees none of the user's.
  const Registry& registry_for(const ModuleFile& module) const;

  const ModuleFile& add(const std::shared_ptr<const SourceFile>& source);

  /// Searches the registry, the folder of the file that contains `name`, the module path, and then the
  /// built-in standard modules. Throws a diagnostic if there is no such module.
  const ModuleFile& find(const ast::Name& name);

  std::vector<std::string> paths() const;

 private:
  std::string identity(const std::string& path);
  // find_native and find_standard return null if there is no such module.
  const ModuleFile* find_native(const Registry& registry, const std::string& name);
  const ModuleFile* find_standard(const std::string& name);
  ModuleFile& built_in(const std::string& name, std::string_view text);

  FileSystem& files_;
  std::vector<std::string> module_path_;
  const Registry& registry_;
  Diagnostics& diagnostics_;
  std::map<std::string, ModuleFile> by_identity_;
  std::map<std::string, ModuleFile> built_in_;
};

}  // namespace weir::plan

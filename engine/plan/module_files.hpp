#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/file.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

struct ModuleFile {
  std::shared_ptr<const SourceFile> source;
  ast::Module statements;
};

/// Finds modules and job scripts, and reads each once.
class ModuleFiles {
 public:
  ModuleFiles(FileSystem& files, std::vector<std::string> module_path, Diagnostics& diagnostics)
      : files_(files), module_path_(std::move(module_path)), diagnostics_(diagnostics) {}

  const ModuleFile& add(const std::shared_ptr<const SourceFile>& source);

  /// Looks beside the file in which `name` stands, then along the module path. Throws a diagnostic if
  /// there is no such module.
  const ModuleFile& find(const ast::Name& name);

  std::vector<std::string> paths() const;

 private:
  std::string identity(const std::string& path);

  FileSystem& files_;
  std::vector<std::string> module_path_;
  Diagnostics& diagnostics_;
  std::map<std::string, ModuleFile> by_identity_;
};

}  // namespace weir::plan

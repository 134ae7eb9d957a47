// The restricted file system against which deployed code is compiled.
#pragma once

#include <map>
#include <vector>

#include "base/io/file.hpp"

namespace weir::server {

/// Returns a file system with only the files that SQL from the network may name: those uploaded with it, and
/// the modules and job scripts on the module path. Any other file appears not to exist.
std::unique_ptr<FileSystem> uploaded_files(const std::map<std::string, std::string>& texts,
                                           const std::vector<std::string>& module_path, FileSystem& disk);

}  // namespace weir::server

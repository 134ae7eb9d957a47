#pragma once

#include <map>
#include <vector>

#include "base/io/file.hpp"

namespace weir::server {

/// All the files that SQL from the network can name: those sent with it, and the modules and job scripts on
/// the module path. Any other seems not to be there.
std::unique_ptr<FileSystem> sent_files(const std::map<std::string, std::string>& texts,
                                       const std::vector<std::string>& module_path, FileSystem& disk);

}  // namespace weir::server

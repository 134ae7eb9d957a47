#pragma once

#include <string>
#include <vector>

#include "runtime/connector.hpp"

namespace weir {

enum class FileFormat { Csv, JsonLines };

/// The file that the keys of a `file` source or sink ask for.
struct FileChoice {
  std::string path;
  FileFormat format = FileFormat::Csv;
  bool is_gzip = false;
};

/// Checks the keys, of which `own_keys` are allowed beside `file` and `format`.
FileChoice choose_file(const Settings& settings, const std::string& folder,
                       std::vector<std::string> own_keys);

/// Also refuses the ways to read text that are not built.
void allow_only_with_planned(const Settings& settings, const std::vector<std::string>& keys);
/// What the key `format` says, if it is there.
FileFormat format_of(const Settings& settings, FileFormat usual);

}  // namespace weir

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
FileChoice choose_file(const ConnectorRequest& request, std::vector<std::string> own_keys);

}  // namespace weir

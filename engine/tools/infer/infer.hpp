// Works out the stream that can read a CSV or JSON file, as `weir infer` does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/io/file.hpp"
#include "runtime/config/settings.hpp"
#include "schema/schema.hpp"

namespace weir::tools {

struct InferredStream {
  std::string name;
  Schema schema;
  std::optional<std::string> time_column;
  /// What the user should know, such as an option that a column needs.
  std::vector<std::string> notes;
  /// The number of rows that no schema could read.
  std::uint64_t broken_rows = 0;

  /// The CREATE INPUT STREAM statement.
  std::string declaration() const;
};

/// `keys` are those of a file source, and must include `file`. Throws an Error if the file cannot be read.
InferredStream infer_stream(const Settings& keys, FileSystem& files);

}  // namespace weir::tools

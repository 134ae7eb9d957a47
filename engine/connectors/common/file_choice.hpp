// Interprets the keys `file` and `format` of a source or sink: paths, globs, formats and compression.
#pragma once

#include <string>
#include <vector>

#include "base/io/file_compression.hpp"
#include "runtime/config/connector_request.hpp"

namespace weir {

/// A file's path, format and compression, from its extension and the key `format`.
struct FileChoice {
  std::string path;
  /// It lives as long as the registry's copies do.
  const Format* format = nullptr;
  FileCompression compression = FileCompression::None;

  static FileChoice of(std::string path, const Settings& settings, const Registry& registry);
  /// Opens the file, and decompresses it.
  std::unique_ptr<ByteReader> open(FileSystem& files) const;
};

/// Reads the key `file`. The path may be a glob.
std::string path_of_file(const Settings& settings, const std::string& folder);
FileChoice choose_file(const Settings& settings, const std::string& folder, const Registry& registry);
/// Like `choose_file`, for a sink. Throws a diagnostic for a glob, or for a name that promises a format or a
/// compression that the file would not get.
FileChoice choose_file_to_write(const Settings& settings, const std::string& folder,
                                const Registry& registry);

/// Returns a name for the file that is the same however its path is spelled, from any working folder, and
/// after the config's folder has moved.
std::string name_in_config(const std::string& path, const Settings& settings, const std::string& folder);
/// Whether the path can be read again or truncated, unlike a pipe or a device. The file need not exist yet.
bool is_plain_file(const std::string& path);

/// The files that match a choice's path or glob when the list is made.
class FileList {
 public:
  FileList(const FileChoice& choice, const Settings& settings, const Registry& registry);

  /// Returns the files. Throws an Error if a glob has matched none.
  const std::vector<FileChoice>& all() const;
  /// The files' formats, without repeats.
  std::vector<const Format*> formats() const;

 private:
  FileChoice choice_;
  std::vector<FileChoice> files_;
};

}  // namespace weir

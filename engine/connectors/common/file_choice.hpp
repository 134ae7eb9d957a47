// Interprets the keys `file` and `format` of a source or sink: paths, globs, formats and gzip.
#pragma once

#include <string>
#include <vector>

#include "connectors/common/text_settings.hpp"
#include "runtime/connector.hpp"

namespace weir {

/// A file's path, format and compression, from its extension and the key `format`.
struct FileChoice {
  std::string path;
  FileFormat format = FileFormat::Csv;
  bool is_gzip = false;

  static FileChoice of(std::string path, const Settings& settings);
  /// Opens the file, and decompresses it if it is gzip.
  std::unique_ptr<FileReader> open(FileSystem& files) const { return decompressed(files.open(path)); }
  std::unique_ptr<FileReader> decompressed(std::unique_ptr<FileReader> file) const;
};

/// Reads the key `file`. The path may be a glob.
FileChoice choose_file(const Settings& settings, const std::string& folder);

/// Returns a name for the file that is the same however its path is spelled, from any working folder, and
/// after the config's folder has moved.
std::string name_in_config(const std::string& path, const Settings& settings, const std::string& folder);
/// Whether the path can be read again or truncated, unlike a pipe or a device. The file need not exist yet.
bool is_plain_file(const std::string& path);

/// The files that match a choice's path or glob when the list is made.
class FileList {
 public:
  FileList(const FileChoice& choice, const Settings& settings);

  /// Returns the files. Throws an Error if a glob has matched none.
  const std::vector<FileChoice>& all() const;
  /// The format of the first file.
  FileFormat format() const { return files_.empty() ? choice_.format : files_.front().format; }

 private:
  FileChoice choice_;
  std::vector<FileChoice> files_;
};

/// Reads the key `format`, or returns `default_format` if it is absent.
FileFormat format_of(const Settings& settings, FileFormat default_format);

}  // namespace weir

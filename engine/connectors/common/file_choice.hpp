#pragma once

#include <string>
#include <vector>

#include "connectors/common/text_settings.hpp"
#include "runtime/connector.hpp"

namespace weir {

/// A file, as its name and the key `format` describe it.
struct FileChoice {
  std::string path;
  FileFormat format = FileFormat::Csv;
  bool is_gzip = false;

  static FileChoice of(std::string path, const Settings& settings);
  /// Unpacked.
  std::unique_ptr<FileReader> open(FileSystem& files) const { return unpacked(files.open(path)); }
  std::unique_ptr<FileReader> unpacked(std::unique_ptr<FileReader> file) const;
};

/// What the key `file` says, which may be a glob.
FileChoice choose_file(const Settings& settings, const std::string& folder);

/// The same however it is spelled, from any working folder, and after the config's folder has moved.
std::string name_in_config(const std::string& path, const Settings& settings, const std::string& folder);
/// Unlike a pipe or a device, it can be read again or cut short. It need not be there yet.
bool is_plain_file(const std::string& path);

/// The files that a choice stands for, as they are now.
class FileList {
 public:
  FileList(const FileChoice& choice, const Settings& settings);

  /// Throws an Error if a glob has matched none.
  const std::vector<FileChoice>& all() const;
  /// Of the first.
  FileFormat format() const { return files_.empty() ? choice_.format : files_.front().format; }

 private:
  FileChoice choice_;
  std::vector<FileChoice> files_;
};

/// What the key `format` says, if it is there.
FileFormat format_of(const Settings& settings, FileFormat default_format);

}  // namespace weir

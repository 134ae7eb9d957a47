#include "connectors/common/file_choice.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/glob.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"

namespace weir {

FileChoice FileChoice::of(std::string path, const Settings& settings, const Registry& registry) {
  const std::filesystem::path name = lower_case(path);
  const bool is_gzip = has_gzip_name(path);
  const std::string extension = (is_gzip ? name.stem() : name).extension();
  const Format* implied = find_format(registry, &Format::extensions, extension);
  return {std::move(path), &format_of(settings, registry, implied != nullptr ? implied->name : "csv"),
          is_gzip};
}

std::unique_ptr<ByteReader> FileChoice::open(FileSystem& files) const {
  return is_gzip ? gzip_reader(files.open(path), path) : files.open(path);
}

bool has_gzip_name(const std::string& path) {
  return std::filesystem::path(lower_case(path)).extension() == ".gz";
}

std::string path_of_file(const Settings& settings, const std::string& folder) {
  const Setting& file = *settings.find("file");
  if (file.text.empty()) fail_at(file.where, "the name of the file is empty");
  return file.text == kStandardStream ? file.text : (std::filesystem::path(folder) / file.text).string();
}

FileChoice choose_file(const Settings& settings, const std::string& folder, const Registry& registry) {
  return FileChoice::of(path_of_file(settings, folder), settings, registry);
}

std::string name_in_config(const std::string& path, const Settings& settings, const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path whole = (fs::current_path() / path).lexically_normal();
  const fs::path from_config = whole.lexically_relative((fs::current_path() / folder).lexically_normal());
  return settings.find("file")->text.starts_with('/') && *from_config.begin() == ".." ? whole : from_config;
}

bool is_plain_file(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  // /dev/std* and /dev/fd/* are links to whatever the process was started with.
  return path != kStandardStream && !path.starts_with("/dev/std") && !path.starts_with("/dev/fd/") &&
         (!std::filesystem::exists(status) || std::filesystem::is_regular_file(status));
}

FileList::FileList(const FileChoice& choice, const Settings& settings, const Registry& registry)
    : choice_(choice) {
  for (std::string& path : paths_matching(choice.path))
    files_.push_back(FileChoice::of(std::move(path), settings, registry));
}

std::vector<const Format*> FileList::formats() const {
  std::vector<const Format*> formats;
  for (const FileChoice& file : files_) {
    if (std::ranges::count(formats, file.format) == 0) formats.push_back(file.format);
  }
  return formats.empty() ? std::vector{choice_.format} : formats;
}

const std::vector<FileChoice>& FileList::all() const {
  if (files_.empty()) throw Error(fmt::format("cannot read {}: no file matches", choice_.path));
  return files_;
}

}  // namespace weir

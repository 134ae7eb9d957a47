#include "connectors/common/file_choice.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/glob.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"

namespace weir {

FileFormat format_of(const Settings& settings, FileFormat default_format) {
  const Setting* format = settings.find("format");
  if (format == nullptr) return default_format;
  return format->one_of({"csv", "jsonl"}) == "jsonl" ? FileFormat::JsonLines : FileFormat::Csv;
}

FileChoice FileChoice::of(std::string path, const Settings& settings) {
  const std::filesystem::path name = lower_case(path);
  const bool is_gzip = name.extension() == ".gz";
  const std::string extension = (is_gzip ? name.stem() : name).extension();
  const bool is_json = extension == ".jsonl" || extension == ".ndjson" || extension == ".json";
  return {std::move(path), format_of(settings, is_json ? FileFormat::JsonLines : FileFormat::Csv), is_gzip};
}

std::unique_ptr<FileReader> FileChoice::decompressed(std::unique_ptr<FileReader> file) const {
  return is_gzip ? gzip_reader(std::move(file), path) : std::move(file);
}

FileChoice choose_file(const Settings& settings, const std::string& folder) {
  const Setting& file = *settings.find("file");
  if (file.text.empty()) fail_at(file.where, "the name of the file is empty");
  return FileChoice::of(
      file.text == kStandardStream ? file.text : (std::filesystem::path(folder) / file.text).string(),
      settings);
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

FileList::FileList(const FileChoice& choice, const Settings& settings) : choice_(choice) {
  for (std::string& path : paths_matching(choice.path))
    files_.push_back(FileChoice::of(std::move(path), settings));
}

const std::vector<FileChoice>& FileList::all() const {
  if (files_.empty()) throw Error(fmt::format("cannot read {}: no file matches", choice_.path));
  return files_;
}

}  // namespace weir

#include "connectors/file_choice.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir {

void allow_only_with_planned(const Settings& settings, const std::vector<std::string>& keys) {
  settings.allow_only(keys, {"delimiter", "header", "decimal", "time_format", "timezone", "encoding", "sort",
                             "root", "match"});
}

FileFormat format_of(const Settings& settings, FileFormat usual) {
  const Setting* format = settings.find("format");
  if (format == nullptr) return usual;
  return format->one_of({"csv", "jsonl"}) == "jsonl" ? FileFormat::JsonLines : FileFormat::Csv;
}

FileChoice choose_file(const Settings& settings, const std::string& folder,
                       std::vector<std::string> own_keys) {
  own_keys.insert(own_keys.begin(), {"file", "format"});
  allow_only_with_planned(settings, own_keys);

  const Setting& file = *settings.find("file");
  if (file.text.empty()) fail_at(file.where, "the name of the file is empty");
  if (file.text.find_first_of("*?") != std::string::npos) {
    fail_unsupported(file.where, fmt::format("a glob ('{}')", excerpt(file.text)), "name one file");
  }

  const std::filesystem::path name = lower_case(file.text);
  const bool is_gzip = name.extension() == ".gz";
  const std::string extension = (is_gzip ? name.stem() : name).extension();
  const bool is_json = extension == ".jsonl" || extension == ".ndjson" || extension == ".json";
  const FileFormat format = format_of(settings, is_json ? FileFormat::JsonLines : FileFormat::Csv);
  if (file.text == kStandardStream) return {file.text, format};
  return {std::filesystem::path(folder) / file.text, format, is_gzip};
}

}  // namespace weir

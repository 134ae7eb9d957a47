#include "connectors/file_choice.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

FileFormat format_of(const Settings& settings, const std::string& extension) {
  const Setting* format = settings.find("format");
  const bool is_json = format != nullptr
                           ? format->one_of({"csv", "jsonl"}) == "jsonl"
                           : extension == ".jsonl" || extension == ".ndjson" || extension == ".json";
  return is_json ? FileFormat::JsonLines : FileFormat::Csv;
}

}  // namespace

FileChoice choose_file(const ConnectorRequest& request, std::vector<std::string> own_keys) {
  own_keys.insert(own_keys.begin(), {"file", "format"});
  request.settings.allow_only(own_keys, {"delimiter", "header", "decimal", "time_format", "timezone",
                                         "encoding", "sort", "follow", "root", "match", "send"});

  const Setting& file = *request.settings.find("file");
  if (file.text.empty()) fail_at(file.where, "the name of the file is empty");
  if (file.text.find_first_of("*?") != std::string::npos) {
    fail_unsupported(file.where, fmt::format("a glob ('{}')", excerpt(file.text)), "name one file");
  }

  const std::filesystem::path name = lower_case(file.text);
  const bool is_gzip = name.extension() == ".gz";
  const FileFormat format = format_of(request.settings, (is_gzip ? name.stem() : name).extension());
  if (file.text == kStandardStream) return {file.text, format};
  return {std::filesystem::path(request.folder) / file.text, format, is_gzip};
}

}  // namespace weir

#include "connectors/common/file_choice.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/glob.hpp"
#include "base/io/zip_archive.hpp"
#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"

namespace weir {
namespace {

constexpr std::string_view kUnwrittenCompressions =
    " .7z .br .bz .bz2 .bzip2 .gzip .lz .lz4 .lzma .lzo .rar .snappy .tar .tgz .xz .z .zip .zstd ";
constexpr std::string_view kUnwrittenFormats =
    " .arrow .avro .db .dbn .duckdb .feather .h5 .hdf5 .htm .html .ipc .mat .npy .npz .ods .orc .parquet "
    ".pdf "
    ".pickle .pkl .pq .rds .sqlite .tsv .xls .xlsb .xlsm .xlsx .xml .yaml ";

std::string extension_of(const std::string& path) {
  return std::filesystem::path(lower_case(path)).extension();
}

bool is_listed(const std::string& extension, std::string_view list) {
  return list.find(" " + extension + " ") != std::string_view::npos;
}

}  // namespace

FileChoice FileChoice::of(std::string path, const Settings& settings, const Registry& registry) {
  const FileCompression compression = compression_of(path);
  const Format* implied = find_format(registry, &Format::extensions, extension_of(without_compression(path)));
  if (implied == nullptr && compression == FileCompression::Zip)
    implied = find_format(registry, &Format::extensions, extension_of(zip_member_name(path)));
  return {std::move(path), &format_of(settings, registry, implied != nullptr ? implied->name : "csv"),
          compression};
}

std::unique_ptr<ByteReader> FileChoice::open(FileSystem& files) const {
  return decompressing_reader(files.open(path), compression, path, path);
}

std::string path_of_file(const Settings& settings, const std::string& folder) {
  const Setting& file = *settings.find("file");
  if (file.text.empty()) fail_at(file.where, "the name of the file is empty");
  return file.text == kStandardStream ? file.text : (std::filesystem::path(folder) / file.text).string();
}

FileChoice choose_file(const Settings& settings, const std::string& folder, const Registry& registry) {
  return FileChoice::of(path_of_file(settings, folder), settings, registry);
}

FileChoice choose_file_to_write(const Settings& settings, const std::string& folder,
                                const Registry& registry) {
  const Setting& file = *settings.find("file");
  if (file.text.find_first_of("*?") != std::string::npos)
    fail_at(file.where, fmt::format("a sink writes one file, and '{}' is a glob", excerpt(file.text)));
  const bool is_zip = compression_of(file.text) == FileCompression::Zip;
  const std::string extension = extension_of(is_zip ? file.text : without_compression(file.text));
  const bool is_unknown = is_zip || find_format(registry, &Format::extensions, extension) == nullptr;
  const std::string refusal =
      fmt::format("'{}' is named for the format {}, which Weir cannot write", excerpt(file.text), extension);
  if (is_unknown && is_listed(extension, kUnwrittenCompressions))
    fail_at(file.where, refusal, "to compress a file, end its name in .gz or .zst");
  if (is_unknown && is_listed(extension, kUnwrittenFormats) && settings.find("format") == nullptr)
    fail_at(file.where, refusal, "end the name in .csv or .jsonl. To keep it, give the key format");
  return choose_file(settings, folder, registry);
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

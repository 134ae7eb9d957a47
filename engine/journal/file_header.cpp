#include "journal/file_header.hpp"

#include <fmt/core.h>

#include "base/io/gzip.hpp"

namespace weir::journal {
namespace {

// Offsets in the header. All format versions start with the kind, the version and their checksum. The size
// and checksum of the contents follow.
constexpr std::size_t kFormatAt = 8;
constexpr std::size_t kFormatCheckAt = 12;
constexpr std::size_t kContentsSizeAt = 16;
constexpr std::size_t kContentsCheckAt = 24;
constexpr std::size_t kContentsAt = 28;

}  // namespace

std::string encode_header_prefix(std::string_view kind, std::string_view contents) {
  std::string header(kind);
  append_fixed(header, kFormat);
  append_fixed(header, crc32_of(header));
  append_fixed<std::uint64_t>(header, contents.size());
  append_fixed(header, crc32_of(contents));
  return header;
}

std::string encode_header(std::string_view kind, std::string_view contents) {
  return encode_header_prefix(kind, contents).append(contents);
}

FileHeader read_header(Disk& disk, const std::string& path, std::string_view kind) {
  const std::string start = disk.read(path, 0, kContentsAt);
  const auto corruption = [&] { return CorruptFile(fmt::format("{} is damaged at its start", path)); };
  if (start.size() < kContentsSizeAt || !start.starts_with(kind) ||
      fixed_at<std::uint32_t>(start, kFormatCheckAt) != crc32_of(start.substr(0, kFormatCheckAt)))
    throw corruption();
  const auto format = fixed_at<std::uint32_t>(start, kFormatAt);
  if (format == 0 || format > kFormat) {
    throw Error(
        fmt::format("{} has format {}, and this version of Weir reads only formats up to {}\n"
                    "  hint: run the version that wrote it, or a later one",
                    path, format, kFormat));
  }
  if (start.size() < kContentsAt) throw corruption();
  const auto size = fixed_at<std::uint64_t>(start, kContentsSizeAt);
  std::string contents = disk.read(path, kContentsAt, size);
  if (contents.size() != size || crc32_of(contents) != fixed_at<std::uint32_t>(start, kContentsCheckAt))
    throw corruption();
  return {format, std::move(contents), kContentsAt + size};
}

}  // namespace weir::journal

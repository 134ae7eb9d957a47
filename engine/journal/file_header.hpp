// The header that every file under data_dir starts with. See docs/internals/journal-format.md.
#pragma once

#include <cstring>
#include <string>

#include <weir/error.hpp>

#include "base/io/disk.hpp"

namespace weir::journal {

constexpr std::uint32_t kFormat = 2;

/// A file holds bytes that Weir cannot have written, or a part of a journal is missing.
class CorruptFile : public Error {
 public:
  using Error::Error;
};

template <class Number>
void append_fixed(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Number>
Number fixed_at(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

/// Encodes a file's header: eight letters for the kind of file, the format, and `contents` with their
/// checksum.
std::string encode_header(std::string_view kind, std::string_view contents);

/// Encodes only the part of the header that precedes `contents`, so that large contents need not be copied.
std::string encode_header_prefix(std::string_view kind, std::string_view contents);

struct FileHeader {
  std::uint32_t format;
  std::string contents;
  /// Where the rest of the file starts.
  std::uint64_t end;
};
/// Throws CorruptFile, or a plain Error if the file has a later format version.
FileHeader read_header(Disk& disk, const std::string& path, std::string_view kind);

}  // namespace weir::journal

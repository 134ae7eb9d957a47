// What all the files under data_dir start with. docs/internals/journal-format.md describes them.
#pragma once

#include <cstring>
#include <string>

#include <weir/error.hpp>

#include "base/io/disk.hpp"

namespace weir::journal {

constexpr std::uint32_t kFormat = 1;

/// Bytes that Weir cannot have written.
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

/// The start of a file: eight letters that say what it is, the format, and `contents` with their checksum.
std::string head_of(std::string_view kind, std::string_view contents);

/// The same up to `contents`, for those that are too large to copy.
std::string head_before(std::string_view kind, std::string_view contents);

struct FileHeader {
  std::string contents;
  /// Where the rest of the file starts.
  std::uint64_t end;
};
/// Throws Damage, or another Error for a later format.
FileHeader read_head(Disk& disk, const std::string& path, std::string_view kind);

}  // namespace weir::journal

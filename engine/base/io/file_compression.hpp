// Chooses a file's compression by its name, and reads or writes through it.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/io/file.hpp"

namespace weir {

enum class FileCompression { None, Gzip, Zstd, Zip };

constexpr std::array<std::pair<std::string_view, FileCompression>, 3> kCompressionExtensions{
    {{".gz", FileCompression::Gzip}, {".zst", FileCompression::Zstd}, {".zip", FileCompression::Zip}}};

FileCompression compression_of(const std::string& path);
/// The path without its last extension, if that is one of kCompressionExtensions.
std::string without_compression(const std::string& path);

/// Returns a reader of the contents of `file`, which was opened from `path`. If they are cut off or damaged,
/// it returns the bytes before the fault, and then throws an Error that names `name`. Its progress is in
/// compressed bytes. A zip archive needs seeking, and is opened again from `path`.
std::unique_ptr<ByteReader> decompressing_reader(std::unique_ptr<ByteReader> file,
                                                 FileCompression compression, const std::string& path,
                                                 const std::string& name);
inline std::unique_ptr<ByteReader> decompressing_reader(std::unique_ptr<ByteReader> file,
                                                        const std::string& path) {
  return decompressing_reader(std::move(file), compression_of(path), path, path);
}

/// Returns a writer whose output may follow that of an earlier one in the same file. It buffers some bytes
/// until `close`. `compression` must not be Zip.
std::unique_ptr<FileWriter> compressing_writer(std::unique_ptr<FileWriter> file, FileCompression compression);

}  // namespace weir

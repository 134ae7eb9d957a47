#include "base/io/file_compression.hpp"

#include <filesystem>

#include "base/assert.hpp"
#include "base/io/gzip.hpp"
#include "base/io/zip_archive.hpp"
#include "base/io/zstandard.hpp"
#include "base/text.hpp"

namespace weir {

FileCompression compression_of(const std::string& path) {
  const std::string own = std::filesystem::path(lower_case(path)).extension();
  for (const auto& [extension, compression] : kCompressionExtensions) {
    if (own == extension) return compression;
  }
  return FileCompression::None;
}

std::string without_compression(const std::string& path) {
  return compression_of(path) == FileCompression::None ? path : path.substr(0, path.rfind('.'));
}

std::unique_ptr<ByteReader> decompressing_reader(std::unique_ptr<ByteReader> file,
                                                 FileCompression compression, const std::string& path,
                                                 const std::string& name) {
  switch (compression) {
    case FileCompression::Gzip: return gzip_reader(std::move(file), name);
    case FileCompression::Zstd: return zstd_reader(std::move(file), name);
    case FileCompression::Zip: return zip_reader(path, name);
    case FileCompression::None: break;
  }
  return file;
}

std::unique_ptr<FileWriter> compressing_writer(std::unique_ptr<FileWriter> file,
                                               FileCompression compression) {
  WEIR_ASSERT(compression != FileCompression::Zip, "a sink refuses a name in .zip");
  if (compression == FileCompression::None) return file;
  return compression == FileCompression::Gzip ? gzip_writer(std::move(file)) : zstd_writer(std::move(file));
}

}  // namespace weir

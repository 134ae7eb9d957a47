// The interfaces through which sources, sinks, modules and configs access files. Every failure throws an
// Error that names the file and the cause.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/bytes.hpp"

namespace weir {

/// The path that stands for standard input or output.
constexpr std::string_view kStandardStream = "-";

class FileWriter {
 public:
  virtual ~FileWriter() = default;

  virtual void write(std::string_view bytes) = 0;
  /// The file is complete only once this has returned.
  virtual void close() = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual std::unique_ptr<ByteReader> open(const std::string& path) = 0;
  /// Empties the file if it exists.
  virtual std::unique_ptr<FileWriter> create(const std::string& path) = 0;
  /// Like `create`, for a regular file, but atomic: the file keeps its old contents unless the writer is
  /// closed.
  virtual std::unique_ptr<FileWriter> replace(const std::string& path) { return create(path); }
  virtual bool is_file(const std::string& path) = 0;

  enum class Use { Read, Write };
  /// Returns text that is equal for two paths that name one file, through links or a redirected standard
  /// stream, whether or not the file exists yet. Returns nullopt for devices such as /dev/null and terminals.
  virtual std::optional<std::string> identity(const std::string& path, Use use) = 0;
};

std::unique_ptr<FileSystem> local_file_system();

/// Reads a whole module or config, which may have up to 16 MiB.
std::string read_source_text(FileSystem& files, const std::string& path);

}  // namespace weir

// A FileSystem whose files are strings in a map.
#pragma once

#include <filesystem>
#include <map>

#include <weir/error.hpp>

#include "support/memory_file.hpp"

namespace weir::testing {

class MemoryFileSystem final : public FileSystem {
 public:
  explicit MemoryFileSystem(std::map<std::string, std::string> files) : files_(std::move(files)) {}

  std::unique_ptr<ByteReader> open(const std::string& path) override {
    if (!is_file(path)) throw Error("there is no file " + path);
    return std::make_unique<MemoryReader>(files_[normal(path)]);
  }
  std::unique_ptr<FileWriter> create(const std::string& path) override {
    return std::make_unique<MemoryWriter>(files_[normal(path)] = "");
  }
  bool is_file(const std::string& path) override { return files_.contains(normal(path)); }
  std::optional<std::string> identity(const std::string& path, Use /*use*/) override { return normal(path); }

 private:
  static std::string normal(const std::string& path) {
    return std::filesystem::path(path).lexically_normal();
  }

  std::map<std::string, std::string> files_;
};

}  // namespace weir::testing

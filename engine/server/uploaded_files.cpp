#include "server/uploaded_files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/io/string_reader.hpp"
#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir::server {
namespace {

namespace fs = std::filesystem;

class UploadedFiles final : public FileSystem {
 public:
  UploadedFiles(const std::map<std::string, std::string>& texts, const std::vector<std::string>& module_path,
                FileSystem& disk)
      : disk_(disk) {
    for (const auto& [path, text] : texts) texts_[fs::path(path).lexically_normal()] = text;
    for (const std::string& folder : module_path) folders_.push_back(absolute_path(folder));
  }

  std::unique_ptr<ByteReader> open(const std::string& path) override {
    if (const std::string* text = uploaded_text(path)) return std::make_unique<StringReader>(*text);
    if (is_on_module_path(path)) return disk_.open(absolute_path(path));
    throw Error(fmt::format("the file {} was not sent", excerpt(path)));
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override {
    throw Error(fmt::format("what is deployed cannot write {}", excerpt(path)));
  }

  bool is_file(const std::string& path) override {
    return uploaded_text(path) != nullptr || (is_on_module_path(path) && disk_.is_file(absolute_path(path)));
  }

  std::optional<std::string> identity(const std::string& path, Use /*use*/) override {
    return uploaded_text(path) != nullptr ? "sent:" + fs::path(path).lexically_normal().string()
                                          : absolute_path(path).string();
  }

 private:
  // Removes every `..` before the path reaches the disk, so that it cannot leave a folder through a symbolic
  // link.
  static fs::path absolute_path(const std::string& path) {
    return (fs::current_path() / path).lexically_normal();
  }

  const std::string* uploaded_text(const std::string& path) const {
    const auto found = texts_.find(fs::path(path).lexically_normal());
    return found == texts_.end() ? nullptr : &found->second;
  }

  // Only modules and job scripts can be read: a folder of modules may also hold a config, and a diagnostic
  // would quote its lines to the client.
  bool is_on_module_path(const std::string& path) const {
    const fs::path file = absolute_path(path);
    const std::string extension = lower_case(file.extension().string());
    return (extension == ".sql" || extension == ".jobscript") && path.find('\0') == std::string::npos &&
           std::ranges::any_of(folders_, [&](const fs::path& folder) {
             return *file.lexically_relative(folder).begin() != "..";
           });
  }

  std::map<fs::path, std::string> texts_;
  std::vector<fs::path> folders_;
  FileSystem& disk_;
};

}  // namespace

std::unique_ptr<FileSystem> uploaded_files(const std::map<std::string, std::string>& texts,
                                           const std::vector<std::string>& module_path, FileSystem& disk) {
  return std::make_unique<UploadedFiles>(texts, module_path, disk);
}

}  // namespace weir::server

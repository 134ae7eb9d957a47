#include "base/io/zip_archive.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zip.h>

#include <weir/error.hpp>

#include "base/int128.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

class ZipReader final : public ByteReader {
 public:
  ZipReader(const std::string& path, std::string name) : name_(std::move(name)) {
    std::error_code error;
    archive_size_ = std::filesystem::file_size(path, error);
    if (error) fail("a zip archive must be a regular file, as its index is at its end");
    int code = ZIP_ER_OK;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (!archive_) fail(fmt::format("it is cut off or damaged, or is not a zip archive ({})", text_of(code)));
    member_ = only_member();
    file_.reset(zip_fopen_index(archive_.get(), member_.index, 0));
    if (!file_) fail(fmt::format("its file cannot be unpacked ({})", zip_strerror(archive_.get())));
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const zip_int64_t size = zip_fread(file_.get(), buffer.data(), buffer.size());
    if (size < 0) fail(fmt::format("it is damaged ({})", zip_file_strerror(file_.get())));
    unpacked_ += size;
    return size == 0 ? std::nullopt : std::optional<std::size_t>(size);
  }

  Progress progress() const override {
    const Int128 done =
        Int128{archive_size_} * unpacked_ / std::max<std::uint64_t>({member_.size, unpacked_, 1});
    return {static_cast<std::uint64_t>(done), archive_size_};
  }

  std::string member_name() const { return member_.name; }

 private:
  static std::string text_of(int code) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    std::string text = zip_error_strerror(&error);
    zip_error_fini(&error);
    return text;
  }

  zip_stat_t only_member() const {
    std::vector<zip_stat_t> files;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      zip_stat_t entry;
      if (zip_stat_index(archive_.get(), i, 0, &entry) != 0)
        fail(fmt::format("it is damaged ({})", zip_strerror(archive_.get())));
      const std::string_view name = entry.name;
      if (!name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store"))
        files.push_back(entry);
    }
    if (files.empty()) fail("the archive holds no file");
    if (files.size() > 1)
      fail(fmt::format(
          "the archive holds {}, such as '{}' and '{}'\n  hint: unpack it, and name one file or a "
          "glob. Or pipe one file from unzip -p",
          counted(files.size(), "file"), excerpt(files[0].name), excerpt(files[1].name)));
    return files.front();
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", name_, cause));
  }

  std::string name_;
  std::uint64_t archive_size_ = 0;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  zip_stat_t member_{};
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  std::uint64_t unpacked_ = 0;
};

}  // namespace

std::unique_ptr<ByteReader> zip_reader(const std::string& path, const std::string& name) {
  return std::make_unique<ZipReader>(path, name);
}

std::string zip_member_name(const std::string& path) try {
  return ZipReader(path, path).member_name();
} catch (const Error&) {
  return "";
}

}  // namespace weir

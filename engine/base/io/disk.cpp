#include "base/io/disk.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/error.hpp>

namespace weir {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const std::string& path, const std::error_code& error) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, error.message()));
}

template <class Call>
auto checked(std::string_view action, const std::string& path, const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  if (result < 0) fail(action, path, {errno, std::generic_category()});
  return result;
}

class LocalFile final : public DiskFile {
 public:
  LocalFile(std::string path, int flags)
      : path_(std::move(path)),
        descriptor_(checked("open", path_, [&] { return ::open(path_.c_str(), flags | O_CLOEXEC, 0666); })) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void append(std::string_view bytes) override {
    while (!bytes.empty())
      bytes.remove_prefix(
          checked("write", path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
  void truncate(std::uint64_t length) override {
    checked("cut", path_, [&] { return ::ftruncate(descriptor_, static_cast<off_t>(length)); });
  }
  void sync() override {
    checked("sync", path_, [&] { return ::fdatasync(descriptor_); });
  }

 private:
  std::string path_;
  int descriptor_;
};

class LocalDisk final : public Disk {
 public:
  void make_folder(const std::string& path) override {
    std::error_code error;
    if (fs::is_directory(path, error)) return;
    make_folder(folder_of(path));
    fs::create_directory(path, error);
    if (error) fail("make the folder", path, error);
    sync_folder(folder_of(path));
  }

  void make_private(const std::string& folder) override {
    struct stat status{};
    checked("read", folder, [&] { return ::stat(folder.c_str(), &status); });
    constexpr mode_t kOthers = S_IRWXG | S_IRWXO;
    if (status.st_uid == ::geteuid() && (status.st_mode & kOthers) != 0)
      checked("protect", folder, [&] { return ::chmod(folder.c_str(), status.st_mode & ~kOthers); });
  }

  std::vector<std::string> names_in(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
      names.push_back(entry.path().filename());
    if (error && error != std::errc::no_such_file_or_directory) fail("list", folder, error);
    std::ranges::sort(names);
    return names;
  }

  void sync_folder(const std::string& folder) override {
    const LocalFile file(folder, O_RDONLY | O_DIRECTORY);
    checked("sync", folder, [&] { return ::fsync(file.descriptor()); });
  }

  std::shared_ptr<void> lock(const std::string& folder) override {
    auto file = std::make_shared<LocalFile>(folder, O_RDONLY | O_DIRECTORY);
    if (::flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno != EWOULDBLOCK) fail("lock", folder, {errno, std::generic_category()});
    return nullptr;
  }

  std::optional<std::uint64_t> size_of(const std::string& path) override {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error == std::errc::no_such_file_or_directory) return std::nullopt;
    if (error) fail("read", path, error);
    return size;
  }

  std::string read(const std::string& path, std::uint64_t offset, std::size_t size) override {
    const LocalFile file(path, O_RDONLY);
    const auto length = static_cast<std::uint64_t>(
        checked("read", path, [&] { return ::lseek(file.descriptor(), 0, SEEK_END); }));
    std::string bytes(std::min<std::uint64_t>(size, length - std::min(length, offset)), '\0');
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t more = checked("read", path, [&] {
        return ::pread(file.descriptor(), &bytes[done], bytes.size() - done,
                       static_cast<off_t>(offset + done));
      });
      if (more == 0) bytes.resize(done);
      done += more;
    }
    return bytes;
  }

  std::unique_ptr<DiskFile> append_to(const std::string& path, std::uint64_t length) override {
    auto file = std::make_unique<LocalFile>(path, O_WRONLY | O_CREAT | O_APPEND);
    file->truncate(length);
    return file;
  }

  void overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) override {
    LocalFile file(path, O_WRONLY);
    checked("write", path, [&] { return ::lseek(file.descriptor(), static_cast<off_t>(offset), SEEK_SET); });
    file.append(bytes);
    file.sync();
  }

  void rename(const std::string& from, const std::string& to) override {
    checked("rename", from, [&] { return ::rename(from.c_str(), to.c_str()); });
  }
  void remove(const std::string& path) override {
    std::error_code error;
    fs::remove(path, error);
    if (error) fail("remove", path, error);
  }
};

}  // namespace

std::shared_ptr<Disk> local_disk() { return std::make_shared<LocalDisk>(); }

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

void replace_file(Disk& disk, const std::string& path, const std::function<void(DiskFile&)>& write) {
  const std::string unfinished = path + std::string(kTemporarySuffix);
  try {
    const auto file = disk.append_to(unfinished, 0);
    write(*file);
    file->sync();
  } catch (const Error&) {
    // The temporary file may be what has filled the disk.
    disk.remove(unfinished);
    throw;
  }
  disk.rename(unfinished, path);
  disk.sync_folder(folder_of(path));
}

void replace_file(Disk& disk, const std::string& path, std::string_view contents) {
  replace_file(disk, path, [contents](DiskFile& file) { file.append(contents); });
}

std::string move_aside(Disk& disk, const std::string& path) {
  for (int number = 1;; ++number) {
    std::string aside = fmt::format("{}.{}", path, number);
    if (disk.size_of(aside)) continue;
    disk.rename(path, aside);
    disk.sync_folder(folder_of(path));
    return aside;
  }
}

}  // namespace weir

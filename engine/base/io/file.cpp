#include "base/io/file.hpp"

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/error.hpp>

#include "base/io/disk.hpp"
#include "base/io/file_name.hpp"

namespace weir {
namespace {

using Use = FileSystem::Use;

constexpr int kPipeTimeoutMs = 100;
constexpr int kForever = -1;
constexpr int kMaxSymlinks = 40;
constexpr std::size_t kMaxSourceMiB = 16;

int standard_descriptor(Use use) { return use == Use::Read ? STDIN_FILENO : STDOUT_FILENO; }

// EAGAIN counts too, as a standard stream may be shared with a program that made it non-blocking.
bool is_worth_retrying(int error) { return error == EINTR || error == EAGAIN; }

class OpenFile {
 public:
  OpenFile(const std::string& path, Use use) : name_(file_name(path, use)), use_(use) {
    const int flags = O_CLOEXEC | O_NOCTTY | (use == Use::Read ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC);
    do {
      // A copy of a standard stream can be closed like any other file.
      descriptor_ = path == kStandardStream ? ::fcntl(standard_descriptor(use), F_DUPFD_CLOEXEC, 0)
                                            : ::open(path.c_str(), flags, 0666);
    } while (descriptor_ < 0 && errno == EINTR);
    if (descriptor_ < 0) fail(errno);
  }

  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  ~OpenFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  bool becomes_ready(int timeout_ms) const {
    pollfd request{descriptor_, static_cast<short>(use_ == Use::Read ? POLLIN : POLLOUT), 0};
    const int ready = ::poll(&request, 1, timeout_ms);
    if (ready < 0 && !is_worth_retrying(errno)) fail(errno);
    return ready > 0;
  }

  // The descriptor is closed even after EINTR, so the call is not retried.
  void close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
  }

  [[noreturn]] void fail(int error) const { fail(std::generic_category().message(error)); }
  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot {} {}: {}", use_ == Use::Read ? "read" : "write", name_, cause));
  }

 private:
  std::string name_;
  Use use_;
  int descriptor_ = -1;
};

class LocalReader final : public ByteReader {
 public:
  explicit LocalReader(const std::string& path) : file_(path, Use::Read) {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) file_.fail(errno);
    if (S_ISDIR(status.st_mode)) file_.fail(EISDIR);
    if (S_ISREG(status.st_mode)) progress_.total = status.st_size;
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const bool is_regular = progress_.total.has_value();
    if (!is_regular && !file_.becomes_ready(kPipeTimeoutMs)) return 0;
    const ssize_t size = ::read(file_.descriptor(), buffer.data(), buffer.size());
    if (size == 0 && is_regular) check_not_truncated();
    if (size == 0) return std::nullopt;
    if (size < 0) {
      if (!is_worth_retrying(errno)) file_.fail(errno);
      return 0;
    }
    progress_.done += size;
    return size;
  }

  Progress progress() const override { return progress_; }

 private:
  void check_not_truncated() const {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) file_.fail(errno);
    if (std::cmp_less(status.st_size, *progress_.total))
      file_.fail("it was cut short while it was being read");
  }

  OpenFile file_;
  Progress progress_;
};

class LocalWriter final : public FileWriter {
 public:
  explicit LocalWriter(const std::string& path) : file_(path, Use::Write) {}

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t size = ::write(file_.descriptor(), bytes.data(), bytes.size());
      if (size >= 0) {
        bytes.remove_prefix(size);
      } else if (is_worth_retrying(errno)) {
        file_.becomes_ready(kForever);
      } else {
        file_.fail(errno);
      }
    }
  }

  void close() override { file_.close(); }

 private:
  OpenFile file_;
};

// The path at which creating `path` would put the file. It follows symbolic links, even dangling ones.
std::string real_path_of_new_file(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path place = fs::absolute(path, error);
  for (int links = 0; links < kMaxSymlinks && fs::is_symlink(place, error); ++links) {
    place = place.parent_path() / fs::read_symlink(place, error);
  }
  const fs::path canonical = fs::weakly_canonical(place, error);
  return error ? place : canonical;
}

/// Writes a hidden file beside the target, and renames it to the target on `close`.
class ReplacingWriter final : public FileWriter {
 public:
  explicit ReplacingWriter(const std::string& path)
      : target_(real_path_of_new_file(path)),
        unfinished_(target_.parent_path() / fmt::format(".{}.new", target_.filename().string())),
        file_(disk_->append_to(unfinished_, 0)) {
    struct stat old{};
    if (::stat(target_.c_str(), &old) == 0) ::chmod(unfinished_.c_str(), old.st_mode);
  }
  ReplacingWriter(const ReplacingWriter&) = delete;
  ReplacingWriter& operator=(const ReplacingWriter&) = delete;
  ~ReplacingWriter() override { ::unlink(unfinished_.c_str()); }

  void write(std::string_view bytes) override { file_->append(bytes); }
  void close() override {
    file_->sync();
    disk_->rename(unfinished_, target_);
    disk_->sync_folder(target_.parent_path());
  }

 private:
  std::shared_ptr<Disk> disk_ = local_disk();
  std::filesystem::path target_;
  std::filesystem::path unfinished_;
  std::unique_ptr<DiskFile> file_;
};

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<ByteReader> open(const std::string& path) override {
    return std::make_unique<LocalReader>(path);
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override {
    return std::make_unique<LocalWriter>(path);
  }

  std::unique_ptr<FileWriter> replace(const std::string& path) override {
    return std::make_unique<ReplacingWriter>(path);
  }

  bool is_file(const std::string& path) override {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error);
  }

  std::optional<std::string> identity(const std::string& path, Use use) override {
    struct stat status{};
    if (path == kStandardStream) {
      if (::fstat(standard_descriptor(use), &status) != 0) return std::nullopt;
    } else if (::stat(path.c_str(), &status) != 0) {
      return real_path_of_new_file(path);
    }
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) return std::nullopt;
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
  }
};

}  // namespace

std::unique_ptr<FileSystem> local_file_system() { return std::make_unique<LocalFileSystem>(); }

std::string read_source_text(FileSystem& files, const std::string& path) {
  const auto reader = files.open(path);
  std::string text;
  std::array<char, 16384> chunk;
  while (const auto size = reader->read(chunk)) {
    text.append(chunk.data(), *size);
    if (text.size() > kMaxSourceMiB << 20) {
      throw Error(fmt::format("cannot read {}: a module or config may have at most {} MiB",
                              file_name(path, Use::Read), kMaxSourceMiB));
    }
  }
  return text;
}

}  // namespace weir

#include "base/io/growing_file.hpp"

#include <array>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/error.hpp>

namespace weir {
namespace {

constexpr int kWatchTimeoutMs = 100;
constexpr std::size_t kRememberedBytes = 256;

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(-1); }

  int get() const { return number_; }
  void reset(int number) {
    if (number_ >= 0) ::close(number_);
    number_ = number;
  }

 private:
  int number_ = -1;
};

class LocalGrowingFile final : public GrowingFile {
 public:
  explicit LocalGrowingFile(std::string path) : path_(std::move(path)) {
    events_.reset(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
    if (events_.get() < 0 ||
        ::inotify_add_watch(events_.get(), folder.c_str(), IN_MODIFY | IN_CREATE | IN_MOVED_TO) < 0)
      fail();
    open();
  }

  bool exists() const override { return file_.get() >= 0; }
  bool is_replaced() const override { return is_replaced_; }
  Progress progress() const override { return {}; }
  void reopen() override { open(); }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (!exists()) open();
    if (exists()) {
      // Checked before reading, so that the read below sees all that was written to the old file before the
      // rotation.
      const bool was_rotated = is_rotated();
      const std::size_t size = was_truncated() ? 0 : read_at(offset_, buffer);
      offset_ += size;
      last_bytes_.append(buffer.data() + size - std::min(size, kRememberedBytes), buffer.data() + size);
      last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kRememberedBytes));
      is_replaced_ = size == 0 && (was_rotated || was_truncated());
      if (size != 0 || is_replaced_) return size;
    }
    wait();
    return 0;
  }

 private:
  void open() {
    file_.reset(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!exists() && errno != ENOENT) fail();
    offset_ = 0;
    last_bytes_.clear();
    is_replaced_ = false;
  }

  std::size_t read_at(std::size_t offset, std::span<char> buffer) const {
    const ssize_t size = ::pread(file_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (size < 0) fail();
    return size;
  }

  // Whether the path now names another file. An empty one does not count, as the writer may still be
  // appending to the old file.
  bool is_rotated() const {
    struct stat at_path{};
    struct stat opened{};
    return ::stat(path_.c_str(), &at_path) == 0 && ::fstat(file_.get(), &opened) == 0 &&
           at_path.st_size > 0 && (at_path.st_ino != opened.st_ino || at_path.st_dev != opened.st_dev);
  }

  // Compares the last bytes read and not the size, since the file may have grown past its old size again.
  bool was_truncated() const {
    std::string now(last_bytes_.size(), '\0');
    return read_at(offset_ - now.size(), now) != now.size() || now != last_bytes_;
  }

  void wait() const {
    pollfd request{events_.get(), POLLIN, 0};
    std::array<char, 4096> events;
    if (::poll(&request, 1, kWatchTimeoutMs) > 0 && ::read(events_.get(), events.data(), events.size()) < 0 &&
        errno != EAGAIN)
      fail();
  }

  [[noreturn]] void fail() const {
    throw Error(fmt::format("cannot follow {}: {}", path_, std::generic_category().message(errno)));
  }

  std::string path_;
  Descriptor events_;
  Descriptor file_;
  std::size_t offset_ = 0;
  std::string last_bytes_;
  bool is_replaced_ = false;
};

}  // namespace

std::unique_ptr<GrowingFile> growing_file(const std::string& path) {
  return std::make_unique<LocalGrowingFile>(path);
}

}  // namespace weir

#include "base/io/growing_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/error.hpp>

#include "base/io/file_compression.hpp"

namespace weir {
namespace {

constexpr int kWatchTimeoutMs = 100;
constexpr std::size_t kRememberedBytes = 256;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  /// All zeros if it is not open.
  struct stat status() const {
    struct stat found{};
    if (is_open()) ::fstat(number_, &found);
    return found;
  }

 private:
  int number_;
};

class LocalGrowingFile final : public GrowingFile {
 public:
  LocalGrowingFile(std::string path, const std::string& rotated)
      : path_(std::move(path)),
        folder_(std::filesystem::absolute(path_).parent_path()),
        name_(std::filesystem::path(path_).filename()),
        events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
    if (!events_.is_open() ||
        ::inotify_add_watch(events_.get(), folder_.c_str(), IN_CREATE | IN_MOVE | IN_DELETE) < 0)
      fail();
    if (!rotated.empty()) read_from(open(rotated));
    find_successors();
  }

  std::uint64_t inode() const override { return file_.status().st_ino; }
  bool is_replaced() const override { return is_replaced_; }
  std::optional<std::string> take_loss() override { return std::exchange(loss_, std::nullopt); }
  Progress progress() const override { return {}; }

  void open_next() override {
    if (!is_truncated_) {
      read_from(std::move(successors_.front().file));
      successors_.pop_front();
    }
    offset_ = 0;
    last_bytes_.clear();
    is_replaced_ = is_truncated_ = false;
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (is_replaced_) return 0;
    find_successors();
    if (file_.is_open()) {
      // An empty successor does not count, as the writer may still be appending to the old file. This is
      // checked first, so that the read below sees all that was written to the old file.
      const bool was_rotated = std::ranges::any_of(
          successors_, [](const Successor& next) { return next.file.status().st_size > 0; });
      const std::size_t size = read_at(file_, offset_, buffer);
      // This is checked last, since bytes that were read after a truncation are from the middle of other
      // rows.
      if (!has_last_bytes(file_)) {
        on_truncation();
        return 0;
      }
      offset_ += size;
      last_bytes_.append(buffer.data() + size - std::min(size, kRememberedBytes), buffer.data() + size);
      last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kRememberedBytes));
      is_replaced_ = size == 0 && was_rotated;
      if (size != 0 || is_replaced_) return size;
    }
    pollfd request{events_.get(), POLLIN, 0};
    ::poll(&request, 1, kWatchTimeoutMs);
    return 0;
  }

 private:
  /// A file that has had the path after the one that is being read.
  struct Successor {
    /// Its name now, or empty if it has left the folder.
    std::string name;
    /// Pairs the two events of its latest renaming.
    std::uint32_t cookie = 0;
    Descriptor file = Descriptor();
  };

  Descriptor open(const std::string& path) const {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file.is_open() && errno != ENOENT) fail();
    return file;
  }

  // Writes are watched for this file alone, so that other files cannot overflow the queue of events. If the
  // watch fails, new bytes are still found at each timeout.
  void read_from(Descriptor file) {
    file_ = std::move(file);
    copies_.clear();
    ::inotify_rm_watch(events_.get(), write_watch_);
    write_watch_ =
        ::inotify_add_watch(events_.get(), fmt::format("/proc/self/fd/{}", file_.get()).c_str(), IN_MODIFY);
  }

  // Opens each successor as soon as it is known, so that it can be read whatever happens to its name.
  void find_successors() {
    take_events();
    // There are no events for a file that was there at the start, behind a link, or on a network's disk.
    if (const std::uint64_t at_path = inode_of(path_);
        successors_.empty() && at_path != 0 && at_path != inode())
      successors_.push_back({name_});
    for (std::size_t index = 0; index < successors_.size();) {
      if (successors_[index].file.is_open()) {
        ++index;
      } else if (!open_successor(successors_[index])) {
        successors_.erase(successors_.begin() + static_cast<std::ptrdiff_t>(index));
      }
    }
    while (!successors_.empty() && successors_.front().file.status().st_ino == inode())
      successors_.pop_front();
    if (!file_.is_open() && !successors_.empty()) open_next();
  }

  /// Returns false if the successor is to be forgotten. It stays closed if it was renamed meanwhile.
  bool open_successor(Successor& next) {
    const std::string name = next.name;
    const std::filesystem::path path = folder_ / name;
    std::error_code gone;
    // A rotation may give a new file its permissions only after creating it. It is then found again.
    if (!name.empty() && ::access(path.c_str(), R_OK) != 0 && std::filesystem::file_size(path, gone) == 0)
      return false;
    Descriptor file = name.empty() ? Descriptor() : open(path);
    // Listing the folder waits for its lock, which a renaming holds until both of its events are queued.
    const std::filesystem::directory_iterator barrier(folder_, gone);
    take_events();
    if (next.name != name) return true;
    next.file = std::move(file);
    if (!next.file.is_open()) loss_ = "a file that had this name was removed before it could be read";
    return next.file.is_open();
  }

  void take_events() {
    std::array<char, 4096> bytes;
    for (ssize_t size = 0; (size = ::read(events_.get(), bytes.data(), bytes.size())) > 0;) {
      for (const char* at = bytes.data(); at < bytes.data() + size;) {
        inotify_event event{};
        std::memcpy(&event, at, sizeof event);
        on_event(event, event.len == 0 ? "" : at + sizeof event);
        at += sizeof event + event.len;
      }
    }
  }

  void on_event(const inotify_event& event, const std::string& name) {
    if ((event.mask & IN_Q_OVERFLOW) != 0 && inode_of(path_) != inode())
      loss_ = "its folder changed too often to tell whether it was rotated more than once";
    if (name.empty()) return;
    const bool is_new = (event.mask & IN_CREATE) != 0;
    const bool is_moved_here = (event.mask & IN_MOVED_TO) != 0;
    bool is_known = false;
    for (Successor& next : successors_) {
      if (is_moved_here && next.cookie == event.cookie) {
        next.name = name;
        is_known = true;
      } else if (next.name == name && is_new) {
        is_known = true;
      } else if (next.name == name) {
        next.name.clear();
        next.cookie = is_moved_here ? 0 : event.cookie;
      }
    }
    if (name == name_ && (is_new || is_moved_here) && !is_known) successors_.push_back({name});
    if (is_new && is_rotated_name(name, name_) && compression_of(name) == FileCompression::None)
      copies_.push_back(name);
  }

  // A rotation that truncates the file has usually copied it first, and the copy has the unread bytes.
  void on_truncation() {
    find_successors();
    Descriptor copy = copies_.size() == 1 ? open(folder_ / copies_.front()) : Descriptor();
    if (copy.is_open() && has_last_bytes(copy)) {
      successors_.push_front({.name = {}, .file = std::move(file_)});
      return read_from(std::move(copy));
    }
    copies_.clear();
    loss_ = "it was truncated, and any rows that had not been read are lost";
    is_replaced_ = is_truncated_ = true;
  }

  std::size_t read_at(const Descriptor& file, std::size_t offset, std::span<char> buffer) const {
    const ssize_t size = ::pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (size < 0) fail();
    return size;
  }

  // Compares bytes and not sizes, since a truncated file may have grown past its old size again.
  bool has_last_bytes(const Descriptor& file) const {
    std::string now(last_bytes_.size(), '\0');
    return read_at(file, offset_ - now.size(), now) == now.size() && now == last_bytes_;
  }

  [[noreturn]] void fail() const {
    throw Error(fmt::format("cannot follow {}: {}", path_, std::generic_category().message(errno)));
  }

  std::string path_;
  std::filesystem::path folder_;
  std::string name_;
  Descriptor events_;
  int write_watch_ = -1;

  Descriptor file_;
  std::size_t offset_ = 0;
  std::string last_bytes_;
  bool is_replaced_ = false;
  bool is_truncated_ = false;

  std::deque<Successor> successors_;
  /// The files with rotated names that were created while this file was being read.
  std::vector<std::string> copies_;
  std::optional<std::string> loss_;
};

}  // namespace

std::unique_ptr<GrowingFile> growing_file(const std::string& path, const std::string& rotated) {
  return std::make_unique<LocalGrowingFile>(path, rotated);
}

bool is_rotated_name(const std::string& name, const std::string& original) {
  const std::string stem = std::filesystem::path(original).stem();
  if (name == original || !name.starts_with(stem)) return false;
  std::string rest = name.substr(stem.size());
  if (rest.find_first_of(".-_") != 0) return false;
  for (const std::string& word :
       {original.substr(stem.size()), std::string(".gz"), std::string(".zst"), std::string(".old")}) {
    if (const std::size_t at = rest.find(word); at != std::string::npos) rest.erase(at, word.size());
  }
  return rest.find_first_not_of("0123456789.-_:TZ") == std::string::npos;
}

std::uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace weir

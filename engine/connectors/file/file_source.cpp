#include "connectors/file/file_source.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/diagnostics.hpp"
#include "base/io/file_name.hpp"
#include "base/io/glob.hpp"
#include "connectors/common/text_rows.hpp"
#include "connectors/file/file_offsets.hpp"
#include "connectors/file/followed_source.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxSortedBytes = std::size_t{4} << 30U;

/// Drops a log message that differs from an earlier one only in the file's name, as the files of a glob are
/// mostly alike.
class FileLogFilter final : public Log {
 public:
  explicit FileLogFilter(Log& log) : log_(log) {}

  void write(Level level, std::string_view message) override {
    if (logged_.emplace(message.substr(message.starts_with(file) ? file.size() : 0)).second)
      log_.write(level, message);
  }

  std::string file;

 private:
  Log& log_;
  std::set<std::string> logged_;
};

class FileSource final : public Source {
 public:
  FileSource(const FileChoice& choice, FileList list, TextTarget target, const ConnectorRequest& request)
      : path_(choice.path),
        list_(std::move(list)),
        target_(std::move(target)),
        file_offsets_(request, target_.text.order),
        files_(request.files),
        log_(request.log) {}

  std::string name() const override { return file_name(path_, FileSystem::Use::Read); }
  std::optional<std::string> path() const override { return path_; }
  Progress progress() const override {
    const Progress own = file_ ? file_->progress() : Progress{};
    return {bytes_before_ + own.done, total_bytes_ ? total_bytes_ : own.total};
  }

  bool resume(const Resumption& resumption) override {
    if (!std::ranges::all_of(list_.all(), is_plain_file, &FileChoice::path)) return false;
    for (const FileChoice& file : list_.all()) {
      if (auto offset_tracker = file_offsets_.tracker_for(file.path, resumption))
        groups_.push_back({{file}, std::move(offset_tracker)});
    }
    return is_resumed_ = true;
  }

  void open() override {
    if (!is_resumed_) groups_.push_back({list_.all()});
    if (list_.all().size() > 1) total_bytes_ = total_size_of(paths_matching(path_));
    if (!groups_.empty()) open_next();
  }

  bool read(Batch& batch) override {
    if (groups_.empty()) return false;
    // The next group is opened only now, so that the previous group's last rows count even if this fails.
    if (files_opened_ == 0) open_next();
    std::optional<FileOffsetTracker>& offset_tracker = groups_.front().offset_tracker;
    bool has_more = true;
    try {
      has_more = is_sorted() ? read_sorted(batch) : read_files(batch);
    } catch (const Error&) {
      if (offset_tracker) offset_tracker->annotate(batch, FileOffsetTracker::Extent::Partial);
      throw;
    }
    if (offset_tracker)
      offset_tracker->annotate(
          batch, has_more ? FileOffsetTracker::Extent::Partial : FileOffsetTracker::Extent::Whole);
    if (has_more) return true;
    groups_.pop_front();
    files_opened_ = 0;
    return !groups_.empty();
  }

 private:
  /// Files whose rows are sorted together. Under a journal, each file is a group of its own.
  struct FileGroup {
    std::vector<FileChoice> files;
    std::optional<FileOffsetTracker> offset_tracker = {};
  };

  bool is_sorted() const { return target_.text.order != RowOrder::AsWritten; }

  bool read_sorted(Batch& batch) {
    try {
      has_read_all_ = has_read_all_ || !read_files(batch);
    } catch (const Error&) {
      failure_ = std::current_exception();
      has_read_all_ = true;
    }
    if (!has_read_all_ || rows_->add_sorted_rows(batch)) return true;
    if (failure_) std::rethrow_exception(failure_);
    return false;
  }

  void open_next() {
    const FileChoice& choice = groups_.front().files[files_opened_];
    bytes_before_ = progress().done;
    std::optional<FileOffsetTracker>& offset_tracker = groups_.front().offset_tracker;
    file_ = offset_tracker ? choice.decompressed(offset_tracker->watch(files_.open(choice.path)))
                           : choice.open(files_);
    if (files_opened_ == 0) {
      rows_.emplace(target_, log_, kMaxSortedBytes);
      has_read_all_ = false;
    }
    log_.file = file_name(choice.path, FileSystem::Use::Read);
    rows_->start(*file_, log_.file, choice.format);
    rows_->reader().await_header();
    ++files_opened_;
  }

  bool read_files(Batch& batch) {
    // A file of unknown size is a pipe or a terminal, which may keep us waiting.
    const bool may_wait = !file_->progress().total;
    for (bool has_filled = false; !rows_->add_rows(batch); has_filled = true) {
      if (rows_->reader().at_end()) {
        if (files_opened_ == groups_.front().files.size()) return false;
        open_next();
        break;
      }
      // Rows that are skipped or sorted fill no batch, and the run must still be able to stop.
      if (batch.entries().empty() ? has_filled : may_wait) break;
      rows_->reader().fill();
    }
    return true;
  }

  std::string path_;
  FileList list_;
  TextTarget target_;
  FileOffsets file_offsets_;
  FileSystem& files_;
  FileLogFilter log_;
  /// The groups that have not been read to their end.
  std::deque<FileGroup> groups_;
  bool is_resumed_ = false;

  std::size_t files_opened_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::optional<std::uint64_t> total_bytes_;
  std::unique_ptr<FileReader> file_;
  std::optional<TextRows> rows_;
  bool has_read_all_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Source> file_source(const ConnectorRequest& request) {
  FileChoice choice = choose_file(request.settings, request.folder);
  FileList list(choice, request.settings);
  const Setting* follow = request.settings.find("follow");
  const bool is_followed = follow != nullptr && follow->as_flag();
  TextTarget target =
      TextTarget::of(request, list.format(), is_followed ? TextOrigin::FollowedFile : TextOrigin::File,
                     {"file", "format", "follow"});
  if (!is_followed) return std::make_unique<FileSource>(choice, std::move(list), std::move(target), request);
  if (choice.is_gzip || choice.path == kStandardStream ||
      request.settings.find("file")->text.find_first_of("*?") != std::string::npos)
    fail_at(follow->where, "only a plain file can be followed, and not gzip, a glob or standard input");
  return followed_source(std::move(choice), std::move(target), request);
}

}  // namespace weir

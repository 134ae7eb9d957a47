#include "connectors/file_source.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/file_name.hpp"
#include "base/glob.hpp"
#include "connectors/followed_source.hpp"
#include "connectors/text_rows.hpp"

namespace weir {
namespace {

constexpr std::size_t kMostSortedBytes = std::size_t{4} << 30U;

/// The files of a glob are mostly alike, so what has been said of one is not said of the next.
class LogOfFiles final : public Log {
 public:
  explicit LogOfFiles(Log& log) : log_(log) {}

  void write(Level level, std::string_view message) override {
    if (said_.emplace(message.substr(message.starts_with(file) ? file.size() : 0)).second)
      log_.write(level, message);
  }

  std::string file;

 private:
  Log& log_;
  std::set<std::string> said_;
};

/// Changes whenever the file does. Empty if there is no telling.
std::string stamp_of(const std::string& path) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  const auto time = std::filesystem::last_write_time(path, unknown);
  return unknown ? "" : fmt::format("{}@{};", size, time.time_since_epoch().count());
}

class FileSource final : public Source {
 public:
  FileSource(const FileChoice& choice, FileList list, TextTarget target, const ConnectorRequest& request)
      : path_(choice.path),
        list_(std::move(list)),
        target_(std::move(target)),
        settings_(request.settings),
        folder_(request.folder),
        files_(request.files),
        log_(request.log) {}

  std::string name() const override { return file_name(path_, FileSystem::Use::Read); }
  std::optional<std::string> path() const override { return path_; }
  Progress progress() const override {
    const Progress own = file_ ? file_->progress() : Progress{};
    return {bytes_before_ + own.done, total_bytes_ ? total_bytes_ : own.total};
  }

  // Sorted rows come as if from one file.
  bool resume(const Remembered& remembered) override {
    if (!std::ranges::all_of(list_.all(), is_plain_file, &FileChoice::path)) return false;
    for (const FileChoice& file : list_.all()) {
      if (!is_sorted() || parts_.empty())
        parts_.push_back({name_in_config(is_sorted() ? path_ : file.path, settings_, folder_)});
      parts_.back().stamp += stamp_of(file.path);
      parts_.back().files.push_back(file);
    }
    std::erase_if(
        parts_, [&](const Part& part) { return !part.stamp.empty() && remembered(part.name) == part.stamp; });
    return gives_notices_ = true;
  }

  void open() override {
    if (!gives_notices_) parts_.push_back({.files = list_.all()});
    if (list_.all().size() > 1) total_bytes_ = total_size_of(paths_matching(path_));
    if (!parts_.empty()) open_next();
  }

  bool read(Batch& batch) override {
    if (parts_.empty()) return false;
    if (gives_notices_ && !std::exchange(has_begun_part_, true)) {
      batch.add_notice({.kind = Notice::Kind::Start, .text = parts_.front().name});
      return true;
    }
    if (is_sorted() ? read_sorted(batch) : read_files(batch)) return true;
    if (gives_notices_) batch.add_notice({.kind = Notice::Kind::Whole, .text = parts_.front().stamp});
    parts_.pop_front();
    files_opened_ = 0;
    has_begun_part_ = false;
    if (!parts_.empty()) open_next();
    return !parts_.empty();
  }

 private:
  /// Files whose rows a journal counts together.
  struct Part {
    std::string name = {};
    std::string stamp = {};
    std::vector<FileChoice> files = {};
  };

  bool is_sorted() const { return target_.text.order != RowOrder::AsWritten; }

  bool read_sorted(Batch& batch) {
    try {
      has_read_all_ = has_read_all_ || !read_files(batch);
    } catch (const Error&) {
      failure_ = std::current_exception();
      has_read_all_ = true;
    }
    if (!has_read_all_ || rows_.add_sorted_rows(batch)) return true;
    if (failure_) std::rethrow_exception(failure_);
    return false;
  }

  void open_next() {
    const FileChoice& choice = parts_.front().files[files_opened_];
    bytes_before_ = progress().done;
    file_ = choice.open(files_);
    log_.file = file_name(choice.path, FileSystem::Use::Read);
    rows_.start(*file_, log_.file, choice.format);
    rows_.reader().await_header();
    ++files_opened_;
  }

  bool read_files(Batch& batch) {
    // A file of unknown size is a pipe or a terminal, which may keep us waiting.
    const bool may_wait = !file_->progress().total;
    for (bool has_filled = false; !rows_.add_rows(batch); has_filled = true) {
      if (rows_.reader().at_end()) {
        if (files_opened_ == parts_.front().files.size()) return false;
        open_next();
        break;
      }
      // Rows that are skipped or sorted fill no batch, and the run must still be able to stop.
      if (batch.entries().empty() ? has_filled : may_wait) break;
      rows_.reader().fill();
    }
    return true;
  }

  std::string path_;
  FileList list_;
  TextTarget target_;
  Settings settings_;
  std::string folder_;
  FileSystem& files_;
  LogOfFiles log_;
  /// Those that are left.
  std::deque<Part> parts_;
  bool gives_notices_ = false;
  bool has_begun_part_ = false;

  std::size_t files_opened_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::optional<std::uint64_t> total_bytes_;
  std::unique_ptr<FileReader> file_;
  TextRows rows_{target_, log_, kMostSortedBytes};
  bool has_read_all_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Source> file_source(const ConnectorRequest& request) {
  FileChoice choice = choose_file(request.settings, request.folder);
  FileList list(choice, request.settings);
  const Setting* follow = request.settings.find("follow");
  const bool is_followed = follow != nullptr && follow->as_flag();
  TextTarget target = TextTarget::of(request, list.format(), is_followed, {"file", "format", "follow"});
  if (!is_followed) return std::make_unique<FileSource>(choice, std::move(list), std::move(target), request);
  if (choice.is_gzip || choice.path == kStandardStream ||
      request.settings.find("file")->text.find_first_of("*?") != std::string::npos)
    fail_at(follow->where, "only a plain file can be followed, and not gzip, a glob or standard input");
  return followed_source(std::move(choice), std::move(target), request);
}

}  // namespace weir

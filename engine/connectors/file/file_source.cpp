#include "connectors/file/file_source.hpp"

#include <algorithm>
#include <deque>

#include "base/diagnostics.hpp"
#include "base/io/file_name.hpp"
#include "base/io/glob.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/common/row_sorter.hpp"
#include "connectors/file/followed_source.hpp"
#include "connectors/file/known_files.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxSortedBytes = std::size_t{4} << 30U;

class FileSource final : public Source {
 public:
  FileSource(const FileChoice& choice, const ConnectorRequest& request)
      : path_(choice.path),
        list_(choice, request.settings, request.registry),
        known_(request, row_order_of(request) != RowOrder::AsWritten),
        has_journal_(request.journal_disk != nullptr),
        files_(request.files),
        log_(request.log) {
    for (const Format* format : list_.formats())
      decoders_[format] = decoder_for(*format, with_log(request, log_), Carrier::File);
    if (row_order_of(request) != RowOrder::AsWritten) sorter_.emplace(request, kMaxSortedBytes);
  }

  std::string name() const override { return file_name(path_, FileSystem::Use::Read); }
  std::optional<std::string> path() const override { return path_; }
  Progress progress() const override {
    const Progress own = file_ ? file_->progress() : Progress{};
    return {bytes_before_ + own.done, total_bytes_ ? total_bytes_ : own.total};
  }

  // All the file sources of an input share their offsets, as a file may move from one glob to another.
  std::optional<std::string> id() const override {
    const bool can_resume =
        has_journal_ && std::ranges::all_of(list_.all(), is_plain_file, &FileChoice::path);
    return can_resume ? std::optional("") : std::nullopt;
  }

  void open(ConnectorContext& /*context*/, const Offsets& offsets) override {
    if (id()) {
      known_.load(offsets);
      for (const FileChoice& file : list_.all()) {
        if (!known_.is_finished(file.path)) groups_.push_back({{file}, known_.resume(file)});
      }
    } else {
      groups_.push_back({list_.all()});
    }
    if (list_.all().size() > 1) total_bytes_ = total_size_of(paths_matching(path_));
    if (!groups_.empty()) open_next();
  }

  bool read(RowBatch& batch) override {
    if (groups_.empty()) return false;
    // The next group is opened only now, so that the previous group's last rows count even if this fails.
    if (files_opened_ == 0) open_next();
    std::optional<FileOffsetTracker>& offset_tracker = groups_.front().offset_tracker;
    const std::size_t first = batch_of(batch).entries().size();
    bool has_more = true;
    try {
      has_more = sorter_ ? read_sorted(batch) : read_files(batch);
    } catch (const Error&) {
      if (offset_tracker) offset_tracker->annotate(batch, first, FileOffsetTracker::Extent::Broken);
      throw;
    }
    if (offset_tracker)
      offset_tracker->annotate(
          batch, first, has_more ? FileOffsetTracker::Extent::Partial : FileOffsetTracker::Extent::Whole);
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

  bool read_sorted(RowBatch& batch) {
    try {
      has_read_all_ =
          has_read_all_ || !sorter_->take(std::bind_front(&FileSource::read_files, this), log_.input);
    } catch (const Error&) {
      failure_ = std::current_exception();
      has_read_all_ = true;
    }
    if (!has_read_all_ || sorter_->emit_into(batch_of(batch))) return true;
    if (failure_) std::rethrow_exception(failure_);
    return false;
  }

  void open_next() {
    const FileChoice& choice = groups_.front().files[files_opened_];
    bytes_before_ = progress().done;
    std::optional<FileOffsetTracker>& offset_tracker = groups_.front().offset_tracker;
    file_ = offset_tracker ? offset_tracker->watch(choice.open(files_)) : choice.open(files_);
    if (files_opened_ == 0) has_read_all_ = false;
    log_.input = file_name(choice.path, FileSystem::Use::Read);
    decoder_ = decoders_.at(choice.format).get();
    decoder_->start(*file_, log_.input);
    decoder_->read_header();
    ++files_opened_;
  }

  bool read_files(RowBatch& batch) {
    // A file of unknown size is a pipe or a terminal, which may keep us waiting.
    const bool may_wait = !file_->progress().total;
    while (decoder_->decode(batch)) {
      // Rows that are skipped fill no batch, and the run must still be able to stop.
      if (batch.is_full() || batch.empty() || may_wait) return true;
    }
    if (files_opened_ == groups_.front().files.size()) return false;
    open_next();
    return true;
  }

  std::string path_;
  FileList list_;

  KnownFiles known_;
  bool has_journal_;
  FileSystem& files_;
  InputLogFilter log_;
  std::map<const Format*, std::unique_ptr<Decoder>> decoders_;
  std::optional<RowSorter> sorter_;
  /// The groups that have not been read to their end.
  std::deque<FileGroup> groups_;

  std::size_t files_opened_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::optional<std::uint64_t> total_bytes_;
  std::unique_ptr<ByteReader> file_;
  Decoder* decoder_ = nullptr;
  bool has_read_all_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Source> file_source(const ConnectorRequest& request) {
  FileChoice choice = choose_file(request.settings, request.folder, request.registry);
  request.allow({"follow"});
  const Setting* follow = request.settings.find("follow");
  if (follow == nullptr || !follow->as_flag()) return std::make_unique<FileSource>(choice, request);
  if (choice.compression != FileCompression::None || choice.path == kStandardStream ||
      request.settings.find("file")->text.find_first_of("*?") != std::string::npos)
    fail_at(follow->where,
            "only a plain file can be followed, and not a compressed one, a glob or standard input");
  return followed_source(std::move(choice), request);
}

}  // namespace weir

#include "connectors/file_sink.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "base/text.hpp"
#include "connectors/resumed_file.hpp"
#include "connectors/text_rows.hpp"

namespace weir {
namespace {

FileChoice file_to_write(const ConnectorRequest& request) {
  request.settings.allow_only({"file", "format", "spreadsheet"});
  const Setting& file = *request.settings.find("file");
  if (file.text.find_first_of("*?") != std::string::npos)
    fail_at(file.where, fmt::format("a sink writes one file, and '{}' is a glob", excerpt(file.text)));
  return choose_file(request.settings, request.folder);
}

/// The file that a link leads to.
std::string target_of(const std::string& path) {
  return std::filesystem::is_symlink(path) ? std::filesystem::weakly_canonical(path).string() : path;
}

/// What the sinks of streams and of tables share.
class FileSink : public Sink {
 public:
  explicit FileSink(const ConnectorRequest& request)
      : choice_(file_to_write(request)),
        formatter_(formatter_for(choice_.format, request.layout, request.settings)),
        files_(request.files),
        log_(request.log),
        is_served_(request.is_served) {
    formatter_->append_header(header_);
  }

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Write); }
  std::optional<std::string> path() const override { return choice_.path; }

 protected:
  std::unique_ptr<FileWriter> with_header(std::unique_ptr<FileWriter> file) const {
    if (choice_.is_gzip) file = gzip_writer(std::move(file));
    file->write(header_);
    return file;
  }

  std::string_view lines_of(const Batch& batch) {
    lines_.clear();
    for (const Batch::Entry& entry : batch.entries()) formatter_->append_row(lines_, entry.row);
    return lines_;
  }

  /// For a daemon whose project starts empty, where the file is the only copy of its rows.
  void keep_old_rows(Disk& disk, std::string_view why) const {
    if (!is_served_ || !is_plain_file(choice_.path) || !disk.size_of(choice_.path)) return;
    if (disk.read(choice_.path, 0, header_.size() + 1) != header_)
      keep_old_file(disk, target_of(choice_.path), why, log_);
  }

  const FileChoice& choice() const { return choice_; }
  const std::string& header() const { return header_; }
  FileSystem& files() const { return files_; }
  Log& log() const { return log_; }

 private:
  FileChoice choice_;
  std::unique_ptr<RowFormatter> formatter_;
  FileSystem& files_;
  Log& log_;
  bool is_served_;
  std::string header_;
  std::string lines_;
};

constexpr std::string_view kHasNoJournal = "the daemon has no journal to go on from";

/// Appends rows as they come.
class StreamFileSink final : public FileSink {
 public:
  explicit StreamFileSink(const ConnectorRequest& request)
      : FileSink(request),
        key_(request.stream_name + " " + name_in_config(choice().path, request.settings, request.folder)) {}

  void open() override {
    keep_old_rows(*local_disk(), kHasNoJournal);
    file_ = with_header(files().create(choice().path));
  }

  std::optional<std::uint64_t> resume(const Resumption& resumption) override {
    if (!is_plain_file(choice().path)) return Sink::resume(resumption);
    FileChoice target = choice();
    target.path = target_of(target.path);
    return resumed_.emplace(resumption, target, key_, header(), log()).rows();
  }

  void hear(const Notice& notice) override {
    notice.kind == Notice::Kind::Start ? resumed_->start_at(notice.position) : resumed_->sync();
  }

  void write(const Batch& batch) override {
    resumed_ ? resumed_->write(lines_of(batch), batch.entries().size()) : file_->write(lines_of(batch));
  }

  void close() override { resumed_ ? resumed_->sync() : file_->close(); }

 private:
  std::string key_;
  /// One of these is set once it is open.
  std::unique_ptr<FileWriter> file_;
  std::optional<ResumedFile> resumed_;
};

/// Exports a table to a regular file, which keeps the last export until the next is whole.
class TableFileSink final : public FileSink {
 public:
  using FileSink::FileSink;

  void open() override {
    keep_old_rows(*local_disk(), kHasNoJournal);
    prepare_file();
  }

  std::optional<std::uint64_t> resume(const Resumption& resumption) override {
    if (resumption.is_new) keep_old_rows(resumption.disk, "it is not from this journal");
    prepare_file();
    return std::nullopt;
  }

  void write(const Batch& batch) override { file().write(lines_of(batch)); }
  void close() override { file().close(); }
  void abort() override {
    throw Error(fmt::format("{} is left as it was, as its project has failed", name()));
  }
  void discard() noexcept override { file_.reset(); }

 private:
  // A wrong path is thus found at the start, and a reader finds an empty table until the first export.
  void prepare_file() const {
    const bool has_export = files().is_file(choice().path);
    const std::unique_ptr<FileWriter> empty = with_header(files().replace(choice().path));
    if (!has_export) empty->close();
  }

  FileWriter& file() {
    if (!file_) file_ = with_header(files().replace(choice().path));
    return *file_;
  }

  std::unique_ptr<FileWriter> file_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  if (request.is_table && is_plain_file(file_to_write(request).path))
    return std::make_unique<TableFileSink>(request);
  return std::make_unique<StreamFileSink>(request);
}

}  // namespace weir

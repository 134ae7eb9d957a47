#include "connectors/file/file_sink.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/io/file_name.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "connectors/common/text_rows.hpp"
#include "connectors/file/resumed_file.hpp"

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
        key_(request.stream_name + " " + name_in_config(choice_.path, request.settings, request.folder)),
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

  /// In a daemon, moves an existing file aside if it has rows. Call it when the daemon cannot produce those
  /// rows again, so that the file is their only copy.
  void keep_old_rows(std::string_view why) const {
    if (is_served_ && is_plain_file(choice_.path) && files_.is_file(choice_.path) && !has_only_header())
      keep_old_file(*local_disk(), target_of(choice_.path), why, log_);
  }

  /// Identifies this sink among the project's sinks.
  const std::string& key() const { return key_; }
  const FileChoice& choice() const { return choice_; }
  const std::string& header() const { return header_; }
  FileSystem& files() const { return files_; }
  Log& log() const { return log_; }

 private:
  bool has_only_header() const try {
    const std::unique_ptr<FileReader> file = choice_.open(files_);
    std::string start(header_.size() + 1, '\0');
    std::size_t size = 0;
    while (size < start.size()) {
      const std::optional<std::size_t> more = file->read(std::span(start).subspan(size));
      if (!more) break;
      size += *more;
    }
    return start.substr(0, size) == header_;
  } catch (const Error&) {
    return false;
  }

  FileChoice choice_;
  std::string key_;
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
  using FileSink::FileSink;

  void open() override {
    keep_old_rows(kHasNoJournal);
    file_ = with_header(files().create(choice().path));
  }

  std::optional<std::uint64_t> resume(const Resumption& resumption) override {
    if (!is_plain_file(choice().path)) return Sink::resume(resumption);
    FileChoice target = choice();
    target.path = target_of(target.path);
    return resumed_.emplace(resumption, target, key(), header(), log()).rows();
  }

  void on_control_message(const ControlMessage& control_message) override {
    control_message.kind == ControlMessage::Kind::Start ? resumed_->start_at(control_message.position)
                                                        : resumed_->sync();
  }

  void write(const Batch& batch) override {
    resumed_ ? resumed_->write(lines_of(batch), batch.entries().size()) : file_->write(lines_of(batch));
  }

  void close() override { resumed_ ? resumed_->sync() : file_->close(); }

 private:
  /// Once the sink is open, exactly one of these is set: `resumed_` for a plain file under a journal.
  std::unique_ptr<FileWriter> file_;
  std::optional<ResumedFile> resumed_;
};

/// Exports a table to a regular file, which keeps the last export until the next is whole.
class TableFileSink final : public FileSink {
 public:
  using FileSink::FileSink;

  // Opens the file now, so that a wrong path fails at the start, and so that a reader finds an empty table
  // until the first export.
  void open() override {
    const bool has_export = files().is_file(choice().path);
    const std::unique_ptr<FileWriter> empty = with_header(files().replace(choice().path));
    if (!has_export) empty->close();
  }

  std::optional<std::uint64_t> resume(const Resumption& resumption) override {
    disk_ = &resumption.disk;
    marker_path_ = fmt::format("{}/{:016x}.export", resumption.folder, Fingerprint().add(key()).value());
    return Sink::resume(resumption);
  }

  void write(const Batch& batch) override { file().write(lines_of(batch)); }

  void close() override {
    FileWriter& exported = file();
    const bool is_own_file = disk_ != nullptr && disk_->size_of(marker_path_);
    if (!is_own_file)
      keep_old_rows(disk_ != nullptr ? "it is not known to be from this journal" : kHasNoJournal);
    exported.close();
    if (!is_own_file && disk_ != nullptr) replace_file(*disk_, marker_path_, "");
  }

  void abort() override {
    throw Error(fmt::format("{} is left as it was, as its project has failed", name()));
  }
  void discard() noexcept override { file_.reset(); }

 private:
  FileWriter& file() {
    if (!file_) file_ = with_header(files().replace(choice().path));
    return *file_;
  }

  std::unique_ptr<FileWriter> file_;
  /// Null without a journal. An empty marker file in the journal's folder records that the project has
  /// exported to this file before.
  Disk* disk_ = nullptr;
  std::string marker_path_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  if (request.is_table && is_plain_file(file_to_write(request).path))
    return std::make_unique<TableFileSink>(request);
  return std::make_unique<StreamFileSink>(request);
}

}  // namespace weir

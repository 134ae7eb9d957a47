#include "connectors/file/file_sink.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/file_compression.hpp"
#include "base/io/file_name.hpp"
#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file/resumed_file.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir {
namespace {

FileChoice file_to_write(const ConnectorRequest& request) {
  return choose_file_to_write(request.settings, request.folder, request.registry);
}

/// What the sinks of streams and of tables share.
class FileSink : public Sink {
 public:
  explicit FileSink(const ConnectorRequest& request)
      : choice_(file_to_write(request)),
        id_(name_in_config(choice_.path, request.settings, request.folder)),
        encoder_(encoder_for(*choice_.format, request, Carrier::File)),
        files_(request.files),
        log_(request.log),
        is_served_(request.is_served) {
    encoder_->begin(header_);
  }

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Write); }
  std::optional<std::string> id() const override {
    return is_plain_file(choice_.path) ? std::optional(id_) : std::nullopt;
  }
  std::optional<std::string> path() const override { return choice_.path; }

 protected:
  std::unique_ptr<FileWriter> with_header(std::unique_ptr<FileWriter> file) const {
    file = compressing_writer(std::move(file), choice_.compression);
    file->write(header_);
    return file;
  }

  /// Prepares the encoder for another file.
  void begin_again() {
    header_.clear();
    encoder_->begin(header_);
  }

  std::string_view encoded(const RowBatch& rows) {
    bytes_.clear();
    encoder_->encode(rows, bytes_);
    return bytes_;
  }

  void end(FileWriter& file) {
    bytes_.clear();
    encoder_->end(bytes_);
    file.write(bytes_);
    file.close();
  }

  /// In a daemon, moves an existing file aside if it has rows. Call it when the daemon cannot produce those
  /// rows again, so that the file is their only copy.
  void keep_old_rows(const std::string& path, std::string_view why) const {
    if (is_served_ && is_plain_file(path) && files_.is_file(path) && !has_only_header(path))
      keep_old_file(*local_disk(), link_target(path), why, log_);
  }

  const FileChoice& choice() const { return choice_; }
  const std::string& header() const { return header_; }
  FileSystem& files() const { return files_; }
  Log& log() const { return log_; }

 private:
  bool has_only_header(const std::string& path) const try {
    const std::unique_ptr<ByteReader> file =
        FileChoice{path, choice_.format, choice_.compression}.open(files_);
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
  std::string id_;
  std::unique_ptr<Encoder> encoder_;
  FileSystem& files_;
  Log& log_;
  bool is_served_;
  std::string header_;
  std::string bytes_;
};

constexpr std::string_view kHasNoJournal = "the daemon has no journal to go on from";

/// Appends rows as they come, to one file or to a series that rolls over.
class StreamFileSink final : public FileSink {
 public:
  explicit StreamFileSink(const ConnectorRequest& request)
      : FileSink(request), is_watched_(request.is_served && is_plain_file(choice().path)) {
    if (FilePattern pattern(choice().path); pattern.has_fields())
      rollover_.emplace(std::move(pattern), request);
    if (!request.journal_disk || !is_plain_file(choice().path)) return;
    if (choice().format->framing == Format::Framing::Whole)
      fail_at(
          request.settings.find("file")->where,
          fmt::format("a file in the format {} cannot be continued after a restart", choice().format->name));
    disk_ = request.journal_disk;
    resumed_.emplace(request, choice(), header());
  }

  std::optional<std::uint64_t> inspect(const SinkPosition& position) override {
    return resumed_->inspect(position);
  }

  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override {
    context_ = &context;
    if (rollover_) disk_->make_folder(rollover_->pattern().fixed_folder());
    if (const auto continued = resumed_ ? resumed_->resume(position) : std::nullopt) {
      record_file(*continued);
    } else if (!rollover_) {
      begin_file(choice().path, position.rows);
    }
    return position.rows;
  }

  void write(const RowBatch& rows, std::uint64_t first) override {
    if (!rollover_) return write_to(choice().path, rows, first);
    const std::span<const InputRow> entries = BatchState::entries_of(rows);
    Rollover::Hour& hour = resumed_ ? resumed_->hour() : hour_;
    for (std::size_t start = 0, end = 0; start < entries.size(); start = end) {
      hour = std::max(hour, rollover_->hour_of(entries[start]));
      while (end < entries.size() && rollover_->hour_of(entries[end]) <= hour) ++end;
      const std::string path = rollover_->pattern().path_at(hour);
      if (!hour && path != path_)
        log().warning(
            fmt::format("rows go to {} while the project has no time\n  hint: a project takes its "
                        "time from the TIME columns of its inputs",
                        path));
      write_to(path, rows.slice(start, end - start), first + start);
    }
  }

  std::string commit() override { return resumed_ ? resumed_->commit() : ""; }
  void close() override { end_file(); }

 private:
  void write_to(const std::string& path, const RowBatch& rows, std::uint64_t first) {
    if (path != path_) {
      begin_file(path, first - 1);
    } else if (is_watched_ && !is_in_place()) {
      context_->report_gap(0, fmt::format("{} was deleted, moved or changed by another program. It is begun "
                                          "again, without its earlier rows",
                                          path));
      begin_file(path, first - 1);
    }
    resumed_ ? resumed_->write(encoded(rows)) : file_->write(encoded(rows));
  }

  bool is_in_place() const {
    return files().identity(path_, FileSystem::Use::Write) == identity_ &&
           (!resumed_ || resumed_->has_own_length());
  }

  /// Ends any earlier file, and begins one for the rows after the first `rows`.
  void begin_file(const std::string& path, std::uint64_t rows) {
    if (!path_.empty()) {
      end_file();
      begin_again();
    }
    if (resumed_) {
      resumed_->begin(path, *context_, rows);
    } else {
      if (rollover_) disk_->make_folder(folder_of(path));
      keep_old_rows(path, kHasNoJournal);
      file_ = with_header(files().create(path));
    }
    record_file(path);
  }

  void record_file(const std::string& path) {
    path_ = path;
    if (is_watched_) identity_ = files().identity(path, FileSystem::Use::Write);
  }

  void end_file() {
    if (resumed_) resumed_->commit();
    if (file_) end(*std::exchange(file_, nullptr));
  }

  /// Whether the sink notices that another program has removed its file. It looks before each write.
  bool is_watched_;
  std::shared_ptr<Disk> disk_ = local_disk();
  std::optional<Rollover> rollover_;
  /// The hour that a rolling sink has reached, unless `resumed_` has it.
  Rollover::Hour hour_;
  ConnectorContext* context_ = nullptr;

  /// The file that is being written, if one has begun.
  std::string path_;
  std::optional<std::string> identity_;
  /// `resumed_` writes a plain file under a journal, and `file_` any other.
  std::unique_ptr<FileWriter> file_;
  std::optional<ResumedFile> resumed_;
};

/// Exports a table to a regular file, which keeps the last export until the next is whole.
class TableFileSink final : public FileSink {
 public:
  using FileSink::FileSink;

  // Opens the file now, so that a wrong path fails at the start, and so that a reader finds an empty table
  // until the first export.
  std::optional<std::uint64_t> open(ConnectorContext& /*context*/, const SinkPosition& position) override {
    has_journal_ = position.has_journal;
    is_own_file_ = !position.offset.empty();
    const bool has_export = files().is_file(choice().path);
    const std::unique_ptr<FileWriter> empty = with_header(files().replace(choice().path));
    if (!has_export) empty->close();
    return 0;
  }

  void write(const RowBatch& rows, std::uint64_t /*first*/) override { file().write(encoded(rows)); }

  std::string commit() override {
    FileWriter& exported = file();
    if (!is_own_file_)
      keep_old_rows(choice().path, has_journal_ ? "it is not known to be from this journal" : kHasNoJournal);
    end(exported);
    return std::string(kExportedOffset);
  }

  void abort() noexcept override { file_.reset(); }

 private:
  FileWriter& file() {
    if (!file_) file_ = with_header(files().replace(choice().path));
    return *file_;
  }

  std::unique_ptr<FileWriter> file_;
  bool has_journal_ = false;
  /// Whether the project has exported to this file before.
  bool is_own_file_ = false;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  const std::string path = file_to_write(request).path;
  if (request.is_table && is_plain_file(path) && !FilePattern(path).has_fields())
    return std::make_unique<TableFileSink>(request);
  return std::make_unique<StreamFileSink>(request);
}

}  // namespace weir

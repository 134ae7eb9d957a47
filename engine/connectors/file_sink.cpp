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

class FileSink final : public Sink {
 public:
  explicit FileSink(const ConnectorRequest& request)
      : choice_(file_to_write(request)),
        formatter_(formatter_for(choice_.format, request.layout, request.settings)),
        key_(request.stream_name + " " + name_in_config(choice_.path, request.settings, request.folder)),
        files_(request.files),
        log_(request.log) {}

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Write); }
  std::optional<std::string> path() const override { return choice_.path; }

  void open() override {
    file_ = files_.create(choice_.path);
    if (choice_.is_gzip) file_ = gzip_writer(std::move(file_));
    formatter_->append_header(lines_);
    file_->write(lines_);
  }

  std::optional<std::uint64_t> resume(const Resumption& resumption) override {
    if (!is_plain_file(choice_.path)) return Sink::resume(resumption);
    // A table's file keeps the rows of the last stop until the next.
    if (!resumption.now) return std::nullopt;
    formatter_->append_header(lines_);
    FileChoice target = choice_;
    if (std::filesystem::is_symlink(target.path))
      target.path = std::filesystem::weakly_canonical(target.path);
    return resumed_.emplace(resumption, target, key_, lines_, log_).rows();
  }

  void hear(const Notice& notice) override {
    notice.kind == Notice::Kind::Start ? resumed_->start_at(notice.position) : resumed_->sync();
  }

  void write(const Batch& batch) override {
    if (!resumed_ && !file_) open();
    lines_.clear();
    for (const Batch::Entry& entry : batch.entries()) formatter_->append_row(lines_, entry.row);
    resumed_ ? resumed_->write(lines_, batch.entries().size()) : file_->write(lines_);
  }

  void close() override {
    if (!resumed_ && !file_) open();
    resumed_ ? resumed_->sync() : file_->close();
  }

 private:
  FileChoice choice_;
  std::unique_ptr<RowFormatter> formatter_;
  std::string key_;
  FileSystem& files_;
  Log& log_;
  /// One of these.
  std::unique_ptr<FileWriter> file_;
  std::optional<ResumedFile> resumed_;

  std::string lines_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  return std::make_unique<FileSink>(request);
}

}  // namespace weir

#include "connectors/file_source.hpp"

#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "connectors/file_choice.hpp"
#include "formats/csv_reader.hpp"
#include "formats/json_lines_reader.hpp"

namespace weir {
namespace {

class FileSource final : public Source {
 public:
  explicit FileSource(const ConnectorRequest& request)
      : choice_(choose_file(request, {})),
        layout_(request.layout),
        time_column_(request.time_column),
        files_(request.files),
        log_(request.log) {}

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Read); }
  std::optional<std::string> path() const override { return choice_.path; }
  Progress progress() const override { return file_ ? file_->progress() : Progress{}; }

  void open() override {
    file_ = files_.open(choice_.path);
    if (choice_.is_gzip) file_ = gzip_reader(std::move(file_), name());
    if (choice_.format == FileFormat::Csv) {
      reader_ = std::make_unique<CsvReader>(*file_, name(), layout_, time_column_, log_);
    } else {
      reader_ = std::make_unique<JsonLinesReader>(*file_, name(), layout_, log_);
    }
  }

  bool read(Batch& batch) override {
    // A file of unknown size is a pipe or a terminal, which may keep us waiting.
    const bool may_wait = !file_->progress().total;
    bool has_filled = false;
    while (!batch.is_full()) {
      if (const std::byte* row = reader_->next(batch.arena())) {
        batch.add(entry_for(row, batch));
        continue;
      }
      if (reader_->at_end()) return false;
      if (may_wait && (has_filled || !batch.entries().empty())) break;
      reader_->fill();
      has_filled = true;
    }
    return true;
  }

 private:
  Batch::Entry entry_for(const std::byte* row, Batch& batch) {
    Batch::Entry entry{.row = row};
    if (!reader_->faults().empty()) {
      entry.rejection = batch.keep(reader_->faults().rejection());
      entry.origin = batch.keep(reader_->origin());
    } else if (time_column_) {
      entry.time = layout_.parts()[*time_column_].place.load<Nanos>(row);
      if (entry.time < greatest_time_) {
        entry.origin = batch.keep(reader_->origin());
      } else {
        greatest_time_ = entry.time;
      }
    }
    return entry;
  }

  FileChoice choice_;
  RowLayout layout_;
  std::optional<std::size_t> time_column_;
  FileSystem& files_;
  Log& log_;

  std::unique_ptr<FileReader> file_;
  std::unique_ptr<RowReader> reader_;
  Nanos greatest_time_ = kNoTime;
};

}  // namespace

std::unique_ptr<Source> file_source(const ConnectorRequest& request) {
  return std::make_unique<FileSource>(request);
}

}  // namespace weir

#include "connectors/file_sink.hpp"

#include "base/diagnostics.hpp"
#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "connectors/file_choice.hpp"
#include "formats/csv_writer.hpp"

namespace weir {
namespace {

std::unique_ptr<RowFormatter> formatter_for(FileFormat format, const ConnectorRequest& request) {
  const Setting* spreadsheet = request.settings.find("spreadsheet");
  const bool is_set = spreadsheet != nullptr && std::get<std::int64_t>(spreadsheet->as(Type::Bool)) != 0;
  if (format == FileFormat::JsonLines) {
    if (is_set) fail_at(spreadsheet->where, "'spreadsheet' is for CSV, and this file is JSON Lines");
    return std::make_unique<JsonLinesWriter>(request.layout);
  }
  return std::make_unique<CsvWriter>(
      request.layout, is_set ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program);
}

class FileSink final : public Sink {
 public:
  explicit FileSink(const ConnectorRequest& request)
      : choice_(choose_file(request, {"spreadsheet"})),
        formatter_(formatter_for(choice_.format, request)),
        files_(request.files) {}

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Write); }
  std::optional<std::string> path() const override { return choice_.path; }

  void open() override {
    file_ = files_.create(choice_.path);
    if (choice_.is_gzip) file_ = gzip_writer(std::move(file_));
    formatter_->append_header(lines_);
    file_->write(lines_);
  }

  void write(const Batch& batch) override {
    lines_.clear();
    for (const Batch::Entry& entry : batch.entries()) formatter_->append_row(lines_, entry.row);
    file_->write(lines_);
  }

  void close() override { file_->close(); }

 private:
  FileChoice choice_;
  std::unique_ptr<RowFormatter> formatter_;
  FileSystem& files_;

  std::unique_ptr<FileWriter> file_;
  std::string lines_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  return std::make_unique<FileSink>(request);
}

}  // namespace weir

#include "connectors/file_sink.hpp"

#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "connectors/file_choice.hpp"
#include "formats/csv_writer.hpp"

namespace weir {
namespace {

CsvWriter::Audience audience_of(const Settings& settings) {
  const Setting* spreadsheet = settings.find("spreadsheet");
  const bool is_set = spreadsheet != nullptr && std::get<std::int64_t>(spreadsheet->as(Type::Bool)) != 0;
  return is_set ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program;
}

class FileSink final : public Sink {
 public:
  explicit FileSink(const ConnectorRequest& request)
      : choice_(choose_file(request, {"spreadsheet"})),
        writer_(request.layout, audience_of(request.settings)),
        files_(request.files) {}

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Write); }
  std::optional<std::string> path() const override { return choice_.path; }

  void open() override {
    file_ = files_.create(choice_.path);
    if (choice_.is_gzip) file_ = gzip_writer(std::move(file_));
    writer_.append_header(lines_);
    file_->write(lines_);
  }

  void write(const Batch& batch) override {
    lines_.clear();
    for (const Batch::Entry& entry : batch.entries()) writer_.append_row(lines_, entry.row);
    file_->write(lines_);
  }

  void close() override { file_->close(); }

 private:
  FileChoice choice_;
  CsvWriter writer_;
  FileSystem& files_;

  std::unique_ptr<FileWriter> file_;
  std::string lines_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(const ConnectorRequest& request) {
  return std::make_unique<FileSink>(request);
}

}  // namespace weir

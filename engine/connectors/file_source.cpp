#include "connectors/file_source.hpp"

#include "base/diagnostics.hpp"
#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "connectors/followed_source.hpp"
#include "connectors/text_rows.hpp"

namespace weir {
namespace {

class FileSource final : public Source {
 public:
  FileSource(FileChoice choice, const ConnectorRequest& request)
      : choice_(std::move(choice)),
        target_{request.layout, request.time_column},
        files_(request.files),
        log_(request.log) {}

  std::string name() const override { return file_name(choice_.path, FileSystem::Use::Read); }
  std::optional<std::string> path() const override { return choice_.path; }
  Progress progress() const override { return file_ ? file_->progress() : Progress{}; }

  void open() override {
    file_ = files_.open(choice_.path);
    if (choice_.is_gzip) file_ = gzip_reader(std::move(file_), name());
    rows_.emplace(*file_, name(), choice_.format, target_, log_);
    rows_->reader().await_header();
  }

  bool read(Batch& batch) override {
    // A file of unknown size is a pipe or a terminal, which may keep us waiting.
    const bool may_wait = !file_->progress().total;
    for (bool has_filled = false; !rows_->add_rows(batch); has_filled = true) {
      if (rows_->reader().at_end()) return false;
      if (may_wait && (has_filled || !batch.entries().empty())) break;
      rows_->reader().fill();
    }
    return true;
  }

 private:
  FileChoice choice_;
  TextTarget target_;
  FileSystem& files_;
  Log& log_;

  std::unique_ptr<FileReader> file_;
  std::optional<TextRows> rows_;
};

}  // namespace

std::unique_ptr<Source> file_source(const ConnectorRequest& request) {
  FileChoice choice = choose_file(request.settings, request.folder, {"follow"});
  const Setting* follow = request.settings.find("follow");
  if (follow == nullptr || !follow->as_flag())
    return std::make_unique<FileSource>(std::move(choice), request);
  if (choice.is_gzip || choice.path == kStandardStream)
    fail_at(follow->where, "only a plain file can be followed, and not gzip or standard input");
  return followed_source(std::move(choice), request);
}

}  // namespace weir

#include "connectors/followed_source.hpp"

#include <array>

#include <fmt/core.h>

#include "base/growing_file.hpp"
#include "connectors/text_rows.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

class FollowedSource final : public Source {
 public:
  FollowedSource(FileChoice choice, const ConnectorRequest& request)
      : choice_(std::move(choice)), target_{request.layout, request.time_column}, log_(request.log) {}

  std::string name() const override { return choice_.path; }
  std::optional<std::string> path() const override { return choice_.path; }
  Progress progress() const override { return {}; }
  bool is_live() const override { return true; }

  void open() override {
    file_ = growing_file(choice_.path);
    if (!file_->exists()) log_.warning(fmt::format("{} is not there yet, and is waited for", name()));
    rows_.emplace(*file_, name(), choice_.format, target_, log_);
  }

  bool read(Batch& batch) override {
    if (add_rows(batch) || !batch.entries().empty()) return true;
    if (!file_->is_replaced()) {
      rows_ ? rows_->reader().fill() : skip_some();
      return true;
    }
    if (rows_) rows_->reject_rest(batch);
    log_.info(fmt::format("{} was rotated, and is read from its start", name()));
    file_->start_again();
    rows_.emplace(*file_, name(), choice_.format, target_, log_);
    return true;
  }

 private:
  bool add_rows(Batch& batch) {
    try {
      return rows_ && rows_->add_rows(batch);
    } catch (const Error& error) {
      log_.error(
          fmt::format("{}\n  the rest of this file is skipped, up to its next rotation", error.what()));
      rows_.reset();
      return false;
    }
  }

  void skip_some() {
    std::array<char, 16384> skipped;
    file_->read(skipped);
  }

  FileChoice choice_;
  TextTarget target_;
  Log& log_;
  std::unique_ptr<GrowingFile> file_;
  /// None while a file that cannot be read is skipped.
  std::optional<TextRows> rows_;
};

}  // namespace

std::unique_ptr<Source> followed_source(FileChoice choice, const ConnectorRequest& request) {
  return std::make_unique<FollowedSource>(std::move(choice), request);
}

}  // namespace weir

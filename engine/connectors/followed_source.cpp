#include "connectors/followed_source.hpp"

#include <array>

#include <fmt/core.h>

#include "base/growing_file.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

class FollowedSource final : public Source {
 public:
  FollowedSource(FileChoice choice, TextTarget target, const ConnectorRequest& request)
      : choice_(std::move(choice)),
        target_(std::move(target)),
        name_in_config_(request.settings.find("file")->text),
        log_(request.log) {}

  std::string name() const override { return choice_.path; }
  std::optional<std::string> path() const override { return choice_.path; }
  Progress progress() const override { return {}; }
  bool is_live() const override { return true; }

  bool resume(const Remembered& /*remembered*/) override {
    next_notice_ = Notice::Kind::Start;
    return gives_notices_ = true;
  }

  void open() override {
    file_ = growing_file(choice_.path);
    if (!file_->exists()) log_.warning(fmt::format("{} is not there yet, and is waited for", name()));
    start_rows();
  }

  bool read(Batch& batch) override {
    if (const auto kind = std::exchange(next_notice_, std::nullopt))
      batch.add_notice({.kind = *kind, .text = name_in_config_});
    if (add_rows(batch) || !batch.entries().empty()) return true;
    if (!file_->is_replaced()) {
      rows_ ? fill() : skip_some();
      return true;
    }
    if (rows_) rows_->reject_rest(batch);
    log_.info(fmt::format("{} was rotated, and is read from its start", name()));
    file_->start_again();
    if (gives_notices_) next_notice_ = Notice::Kind::Restart;
    start_rows();
    return true;
  }

 private:
  void start_rows() { rows_.emplace(target_, log_).start(*file_, name(), choice_.format); }

  bool add_rows(Batch& batch) {
    try {
      return rows_ && rows_->add_rows(batch);
    } catch (const Error& error) {
      give_up_file(error);
      return false;
    }
  }

  void fill() {
    try {
      rows_->reader().fill();
    } catch (const Error& error) {
      give_up_file(error);
    }
  }

  void give_up_file(const Error& error) {
    log_.error(fmt::format("{}\n  the rest of this file is skipped, up to its next rotation", error.what()));
    rows_.reset();
  }

  void skip_some() {
    std::array<char, 16384> skipped;
    file_->read(skipped);
  }

  FileChoice choice_;
  TextTarget target_;
  std::string name_in_config_;
  Log& log_;
  bool gives_notices_ = false;
  std::optional<Notice::Kind> next_notice_;
  std::unique_ptr<GrowingFile> file_;
  /// None while a file that cannot be read is skipped.
  std::optional<TextRows> rows_;
};

}  // namespace

std::unique_ptr<Source> followed_source(FileChoice choice, TextTarget target,
                                        const ConnectorRequest& request) {
  return std::make_unique<FollowedSource>(std::move(choice), std::move(target), request);
}

}  // namespace weir

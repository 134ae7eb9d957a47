#include "connectors/file/followed_source.hpp"

#include <array>

#include <fmt/core.h>

#include "base/io/growing_file.hpp"
#include "connectors/file/file_offsets.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

class FollowedSource final : public Source {
 public:
  FollowedSource(FileChoice choice, TextTarget target, const ConnectorRequest& request)
      : choice_(std::move(choice)),
        target_(std::move(target)),
        file_offsets_(request, RowOrder::AsWritten),
        log_(request.log) {}

  std::string name() const override { return choice_.path; }
  std::optional<std::string> path() const override { return choice_.path; }
  Progress progress() const override { return {}; }
  bool is_live() const override { return true; }

  bool resume(const Resumption& resumption) override {
    // Clear the stamps, so that a file that was read whole before it was followed is not skipped.
    Resumption growing = resumption;
    for (auto& [name, file] : growing.files) file.stamp.clear();
    offset_tracker_ = file_offsets_.tracker_for(choice_.path, growing);
    return true;
  }

  void open() override {
    file_ = growing_file(choice_.path);
    if (!file_->exists()) log_.warning(fmt::format("{} is not there yet, and is waited for", name()));
    start_rows();
  }

  bool read(Batch& batch) override {
    const bool is_idle = !add_rows(batch) && batch.entries().empty();
    const bool is_rotated = is_idle && file_->is_replaced();
    if (is_idle && !is_rotated) rows_ ? fill() : skip_some();
    if (is_rotated && rows_) rows_->reject_rest(batch);
    if (offset_tracker_) offset_tracker_->annotate(batch, FileOffsetTracker::Extent::Partial);
    if (!is_rotated) return true;
    log_.info(fmt::format("{} was rotated, and is read from its start", name()));
    file_->reopen();
    if (offset_tracker_) offset_tracker_ = file_offsets_.tracker_from_start(choice_.path);
    start_rows();
    return true;
  }

 private:
  void start_rows() {
    watched_ = offset_tracker_ ? offset_tracker_->watch(file_) : nullptr;
    rows_.emplace(target_, log_).start(watched_ ? *watched_ : *file_, name(), choice_.format);
  }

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
  FileOffsets file_offsets_;
  Log& log_;
  std::optional<FileOffsetTracker> offset_tracker_;
  std::shared_ptr<GrowingFile> file_;
  std::unique_ptr<FileReader> watched_;
  /// Empty while the rest of an unreadable file is being skipped.
  std::optional<TextRows> rows_;
};

}  // namespace

std::unique_ptr<Source> followed_source(FileChoice choice, TextTarget target,
                                        const ConnectorRequest& request) {
  return std::make_unique<FollowedSource>(std::move(choice), std::move(target), request);
}

}  // namespace weir

#include "connectors/file/followed_source.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/core.h>

#include "base/io/file_compression.hpp"
#include "base/io/growing_file.hpp"
#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file/known_files.hpp"
#include "runtime/channel/batch_state.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

class BorrowedReader final : public ByteReader {
 public:
  explicit BorrowedReader(ByteReader& reader) : reader_(reader) {}
  std::optional<std::size_t> read(std::span<char> buffer) override { return reader_.read(buffer); }
  Progress progress() const override { return {}; }

 private:
  ByteReader& reader_;
};

/// The name of a rotated file without its number or date, which is the same for each rotation.
std::string without_rotation_number(std::string path) {
  path = without_compression(path);
  std::erase_if(path, is_digit);
  return path;
}

class FollowedSource final : public Source {
 public:
  FollowedSource(FileChoice choice, const ConnectorRequest& request)
      : choice_(std::move(choice)),
        decoder_(decoder_for(*choice_.format, request, Carrier::FollowedFile)),
        has_journal_(request.journal_disk != nullptr),
        known_(request),
        log_(request.log) {}

  std::string name() const override { return choice_.path; }
  std::optional<std::string> path() const override { return choice_.path; }
  std::optional<std::string> id() const override { return has_journal_ ? std::optional("") : std::nullopt; }
  bool is_live() const override { return true; }

  void open(ConnectorContext& context, const Offsets& offsets) override {
    context_ = &context;
    known_.load(offsets);
    std::string rotated;
    // A rotation in the meantime would give one file the offset of another.
    for (std::optional<std::uint64_t> inode; inode != inode_of(choice_.path);) {
      inode = inode_of(choice_.path);
      if (has_journal_) rotated = resume();
      file_ = growing_file(choice_.path, rotated);
    }
    if (file_->inode() == 0) log_.warning(fmt::format("{} is not there yet, and is waited for", name()));
    start_rows(rotated.empty() ? name() : rotated);
  }

  bool read(RowBatch& batch) override {
    const std::size_t first = batch_of(batch).entries().size();
    is_skipping_ ? skip_some() : decode(batch);
    if (const auto loss = file_->take_loss()) context_->report_gap(0, *loss);
    const bool is_rotated = batch.empty() && file_->is_replaced();
    if (is_rotated && !is_skipping_) decoder_->break_off(batch);
    if (offset_tracker_)
      offset_tracker_->annotate(batch, first, FileOffsetTracker::Extent::Partial, file_->inode());
    if (!is_rotated) return true;
    log_.info(fmt::format("{} was rotated, and is read from its start", name()));
    file_->open_next();
    if (offset_tracker_) offset_tracker_ = known_.tracker(choice_.path);
    start_rows(name());
    return true;
  }

 private:
  /// Sets the tracker. If the file that was being read has been rotated since, returns its path now.
  std::string resume() {
    const FileOffset last = known_.recorded(choice_.path);
    const bool has_moved = last.inode != 0 && last.inode != inode_of(choice_.path);
    const bool fits = last.read.size == 0 || known_.starts_with(choice_.path, last.read);
    // A file that had no rows yet fits any other with its header, so only its inode can tell.
    const bool is_in_place = fits && (last.rows != 0 || !has_moved);
    const std::vector<std::string> others = has_moved || !fits ? files_beside() : std::vector<std::string>();
    auto old = std::ranges::find_if(others, [&](const std::string& other) {
      return has_moved && inode_of(other) == last.inode && known_.starts_with(other, last.read) &&
             (last.rows != 0 || is_rotated_file(other));
    });
    if (old == others.end() && !is_in_place && last.rows != 0) {
      old = std::ranges::find_if(others, [&](const std::string& other) {
        return is_rotated_file(other) && known_.starts_with(other, last.read);
      });
    }
    if (old == others.end()) {
      offset_tracker_ = known_.resume(choice_);
      if (!is_in_place)
        context_->report_gap(0, "it was rotated while the daemon was down, and the old file cannot be found");
      return {};
    }
    log_.info(fmt::format("{} was rotated to {}, the rest of which is read first", name(), *old));
    report_later_rotations(*old, others);
    offset_tracker_ = known_.tracker(choice_.path, last);
    return *old;
  }

  // Only names and times suggest that these files came after `old`. Reading them could repeat rows.
  void report_later_rotations(const std::string& old, const std::vector<std::string>& others) const {
    std::error_code gone;
    const auto rotated_at = std::filesystem::last_write_time(old, gone);
    std::vector<std::string> later;
    for (const std::string& other : others) {
      if (other != old && is_rotated_file(other) &&
          without_rotation_number(other) == without_rotation_number(old) &&
          std::filesystem::last_write_time(other, gone) >= rotated_at)
        later.push_back(other);
    }
    if (later.empty()) return;
    context_->report_gap(0, fmt::format("it seems to have been rotated more than once while the daemon was "
                                        "down, and the rows of {} are not read",
                                        joined(later)));
  }

  bool is_rotated_file(const std::filesystem::path& other) const {
    return is_rotated_name(other.filename(), std::filesystem::path(choice_.path).filename());
  }

  std::vector<std::string> files_beside() const {
    const std::filesystem::path own = choice_.path;
    std::vector<std::string> others;
    for (const std::string& other : local_disk()->names_in(folder_of(own))) {
      if (other != own.filename()) others.push_back(own.parent_path() / other);
    }
    return others;
  }

  void start_rows(const std::string& path) {
    std::unique_ptr<ByteReader> contents =
        decompressing_reader(std::make_unique<BorrowedReader>(*file_), path);
    if (offset_tracker_) contents = offset_tracker_->watch(std::move(contents));
    decoder_->start(*contents, path);
    contents_ = std::move(contents);
    if (std::exchange(is_skipping_, false)) context_->report_recovery();
  }

  void decode(RowBatch& batch) {
    try {
      decoder_->decode(batch);
    } catch (const Error& error) {
      const std::string why =
          fmt::format("{}\n  the rest of this file is skipped, up to its next rotation", error.what());
      log_.error(why);
      context_->report_failure(why);
      context_->report_gap(0, "its rows are being skipped");
      is_skipping_ = true;
    }
  }

  void skip_some() {
    std::array<char, 16384> skipped;
    file_->read(skipped);
  }

  FileChoice choice_;
  std::unique_ptr<Decoder> decoder_;
  bool has_journal_;
  KnownFiles known_;
  Log& log_;
  std::optional<FileOffsetTracker> offset_tracker_;
  std::unique_ptr<GrowingFile> file_;
  std::unique_ptr<ByteReader> contents_;
  ConnectorContext* context_ = nullptr;
  /// Whether the rest of an unreadable file is being skipped.
  bool is_skipping_ = false;
};

}  // namespace

std::unique_ptr<Source> followed_source(FileChoice choice, const ConnectorRequest& request) {
  return std::make_unique<FollowedSource>(std::move(choice), request);
}

}  // namespace weir

// The folder of one project's journal: lists, reads and prunes its segments and checkpoints.
#pragma once

#include <functional>

#include "base/log.hpp"
#include "journal/chunk_queue.hpp"
#include "journal/marks.hpp"
#include "journal/retention.hpp"
#include "journal/segment.hpp"

namespace weir::journal {

/// A project as it was before the input steps of one segment. The checkpoint for segment 1 has no marks or
/// state.
struct Checkpoint {
  std::uint64_t segment = 1;
  Marks marks = {};
  std::string state = {};
};

/// A place between two frames.
struct Position {
  std::uint64_t segment;
  std::uint64_t offset;

  auto operator<=>(const Position&) const = default;
};

/// Any number of threads may read a folder while one thread writes to it.
class Folder {
 public:
  Folder(std::shared_ptr<Disk> disk, std::string path) : disk_(std::move(disk)), path_(std::move(path)) {}

  Disk& disk() const { return *disk_; }
  const std::string& path() const { return path_; }
  std::string segment_path(std::uint64_t number) const;
  /// The segments' numbers, in ascending order.
  std::vector<std::uint64_t> segments() const;
  /// The end of what has been written so far. The folder must have a segment.
  Position end() const;
  /// The size of the journal from the start of segment `first` up to `position`.
  std::uint64_t bytes_between(std::uint64_t first, const Position& position) const;
  bool is_empty() const { return segments().empty() && checkpoints().empty(); }

  /// Returns the newest intact checkpoint whose marks satisfy `is_usable`, among those before the segment
  /// `before`. Corrupt checkpoints are logged.
  std::optional<Checkpoint> newest_checkpoint(const std::function<bool(const Marks&)>& is_usable, Log& log,
                                              std::uint64_t before = UINT64_MAX) const;
  /// Returns the oldest intact checkpoint. Throws an Error if there is none.
  Checkpoint oldest_checkpoint(Log& log) const;

  /// Encodes the `header` argument of `write_checkpoint`.
  static std::string encode_checkpoint_header(std::uint64_t number, const Marks& marks);
  void write_checkpoint(std::uint64_t number, std::string_view header, ChunkQueue& state) const;
  /// Removes most of the older checkpoints, and the segments that ended before the wall time `trim_before`
  /// and hold no pinned row.
  void prune(std::optional<Nanos> trim_before, const Retention& retention) const;
  /// Throws CorruptFile, to report that the journal lacks rows which `reader` has already received.
  [[noreturn]] void fail_shorter_than(std::string_view reader, std::uint64_t missing_rows) const;

 private:
  struct CheckpointHeader {
    /// Its `state` is left empty.
    Checkpoint checkpoint;
    std::uint64_t state_checksum;
    std::uint64_t state_offset;
  };

  CheckpointHeader read_checkpoint_header(std::uint64_t number) const;
  std::string checkpoint_path(std::uint64_t number) const;
  std::vector<std::uint64_t> checkpoints() const;
  std::vector<std::uint64_t> numbers_of(std::string_view suffix) const;
  std::optional<Checkpoint> read(std::uint64_t number, const std::function<bool(const Marks&)>& is_usable,
                                 Log& log) const;

  std::shared_ptr<Disk> disk_;
  std::string path_;
};

/// Reads the frames of a folder in order, from one segment on.
class FrameReader {
 public:
  struct Frame {
    std::string bytes;
    std::uint64_t segment;
    /// Where the frame starts in its segment.
    std::uint64_t offset;
    /// The encoded marks that changed together with the frame's events.
    std::string_view marks() const { return BinaryReader(bytes).text(); }
    std::string_view events() const { return {marks().end(), std::string_view(bytes).end()}; }
  };

  FrameReader(Folder folder, std::uint64_t segment);

  /// Returns the next frame, or nothing at the end of the journal, though a daemon may append more. Throws
  /// CorruptFile.
  std::optional<Frame> next();
  const SegmentReader& segment() const { return *segment_; }

 private:
  std::optional<Frame> next_in_segment();

  Folder folder_;
  std::unique_ptr<SegmentReader> segment_;
};

/// What recovery needs to know about a folder. Scanning changes nothing on disk.
struct FolderScan {
  /// Scans the folder. Throws an Error for corruption that recovery cannot work around, or for a later format
  /// version.
  static FolderScan of(const Folder& folder, Log& log);

  /// The newest intact checkpoint.
  Checkpoint checkpoint;
  /// The marks as of the end of the journal.
  Marks marks;
  std::uint64_t last_segment = 0;
  /// The size of the last segment, up to the end of its last complete frame.
  std::uint64_t last_size = 0;
  /// The bytes after this offset in the last segment may not have reached the disk.
  std::uint64_t last_committed = 0;
  std::uint64_t bytes_since_checkpoint = 0;
};

}  // namespace weir::journal

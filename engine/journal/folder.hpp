#pragma once

#include <functional>

#include "base/log.hpp"
#include "journal/chunk_queue.hpp"
#include "journal/marks.hpp"
#include "journal/retention.hpp"
#include "journal/segment.hpp"

namespace weir::journal {

/// A project as it was before the inputs of one segment. Before the first, it has neither marks nor state.
struct Checkpoint {
  std::uint64_t segment = 1;
  Marks marks = {};
  std::string state = {};
};

/// The segments and checkpoints of one project. Any thread may read, while one writes.
class Folder {
 public:
  Folder(std::shared_ptr<Disk> disk, std::string path) : disk_(std::move(disk)), path_(std::move(path)) {}

  Disk& disk() const { return *disk_; }
  const std::string& path() const { return path_; }
  std::string segment_path(std::uint64_t number) const;
  /// In order.
  std::vector<std::uint64_t> segments() const;
  bool is_empty() const { return segments().empty() && checkpoints().empty(); }

  /// The newest sound one whose marks will do. Damaged ones are logged.
  std::optional<Checkpoint> newest(const std::function<bool(const Marks&)>& will_do, Log& log) const;
  /// Throws an Error if there is none.
  Checkpoint oldest(Log& log) const;

  /// The contents of a checkpoint's head.
  static std::string checkpoint_head(std::uint64_t number, const Marks& marks);
  void write_checkpoint(std::uint64_t number, std::string_view head, ChunkQueue& state) const;
  /// Removes most older checkpoints, and the segments that ended before that wall time and hold no pinned
  /// row.
  void tidy(std::optional<Nanos> trim_before, const Retention& retention) const;
  /// Throws Damage, for a journal that lacks rows that one of its readers has had.
  [[noreturn]] void fail_shorter_than(std::string_view reader, std::uint64_t missing_rows) const;

 private:
  struct CheckpointHead {
    /// Without its state.
    Checkpoint checkpoint;
    std::uint64_t state_checksum;
    std::uint64_t state_offset;
  };

  CheckpointHead read_head_of(std::uint64_t number) const;
  std::string checkpoint_path(std::uint64_t number) const;
  std::vector<std::uint64_t> checkpoints() const;
  std::vector<std::uint64_t> numbers_of(std::string_view ending) const;
  std::optional<Checkpoint> read(std::uint64_t number, const std::function<bool(const Marks&)>& will_do,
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
    /// Where it starts there.
    std::uint64_t offset;
    /// Those that its events have changed.
    std::string_view marks() const { return BinaryReader(bytes).text(); }
    std::string_view events() const { return {marks().end(), std::string_view(bytes).end()}; }
  };

  FrameReader(Folder folder, std::uint64_t segment);

  /// Nothing at the end, though a daemon may add more. Throws Damage.
  std::optional<Frame> next();
  const SegmentReader& segment() const { return *segment_; }

 private:
  std::optional<Frame> next_in_segment();

  Folder folder_;
  std::unique_ptr<SegmentReader> segment_;
};

/// What a folder holds, by a reading that changes nothing.
struct FolderScan {
  /// Throws an Error for damage that recovery cannot get round, or a later format.
  static FolderScan of(const Folder& folder, Log& log);

  Checkpoint checkpoint;
  /// At the end.
  Marks marks;
  std::uint64_t last_segment = 0;
  /// Of its whole frames.
  std::uint64_t last_size = 0;
  /// What comes after this in the last segment may not have reached the disk.
  std::uint64_t last_committed = 0;
  std::uint64_t bytes_since_checkpoint = 0;
};

}  // namespace weir::journal

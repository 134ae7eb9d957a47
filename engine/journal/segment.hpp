// Writes and reads segments, the files of a journal. A segment is a sequence of atomic frames.
#pragma once

#include <weir/error.hpp>

#include "base/time/nanos.hpp"
#include "journal/file_header.hpp"

namespace weir::journal {

struct SegmentHeader {
  std::uint64_t number = 0;
  /// The size of the previous segment, so that it cannot be truncated unnoticed.
  std::uint64_t previous_size = 0;
  /// The wall time at which the segment was created.
  Nanos begun_at = 0;
};

/// A frame could not be written. The segment is unchanged, and can still be appended to.
class AppendFailed : public Error {
 public:
  using Error::Error;
};

class SegmentWriter {
 public:
  /// Creates the file, and returns its size.
  static std::uint64_t create(Disk& disk, const std::string& path, const SegmentHeader& header);

  /// Truncates the file to `size`, and syncs it.
  SegmentWriter(Disk& disk, const std::string& path, std::uint64_t number, std::uint64_t size);

  std::uint64_t size() const { return size_; }

  /// Appends one frame, whose payload is `head` and then `body`, and rolls it back on failure. After any
  /// failure but AppendFailed, the writer must not be used.
  void commit(std::string_view head, std::string_view body, bool syncs);
  void sync() { file_->sync(); }

 private:
  void append_frame(std::string_view head, std::string_view body);
  void roll_back(std::uint64_t size, const Error& failure);

  std::unique_ptr<DiskFile> file_;
  std::uint64_t number_;
  std::uint64_t size_;
  /// How many bytes are committed. Each frame records this, so a reader can tell corruption from a torn tail.
  std::uint64_t committed_;
};

class SegmentReader {
 public:
  /// Opens a segment and reads its header. Throws as `read_header` does.
  SegmentReader(Disk& disk, std::string path, std::uint64_t number);

  const SegmentHeader& header() const { return header_; }
  /// The offset just after the frames that have been read.
  std::uint64_t offset() const { return offset_; }

  /// The offset up to which the file was committed, according to the frames that have been read.
  std::uint64_t committed() const { return committed_; }
  /// Returns the next payload, or nothing at the end of the file or at a torn tail; the file may yet grow.
  /// Throws CorruptFile for a bad frame that a later frame records as committed.
  std::optional<std::string> next();
  [[noreturn]] void fail() const;

 private:
  std::string_view bytes_at(std::uint64_t offset, std::size_t size);
  std::optional<std::string> whole_frame();
  bool is_known_committed();

  Disk& disk_;
  std::string path_;
  SegmentHeader header_;
  std::uint64_t offset_ = 0;
  std::uint64_t committed_ = 0;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
};

}  // namespace weir::journal

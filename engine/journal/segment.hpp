// One file of a journal. It is made of frames, each of which counts whole or not at all.
#pragma once

#include <weir/error.hpp>

#include "base/time/nanos.hpp"
#include "journal/file_header.hpp"

namespace weir::journal {

struct SegmentHeader {
  std::uint64_t number = 0;
  /// So that the one before cannot lose its end unnoticed.
  std::uint64_t previous_size = 0;
  /// A wall time.
  Nanos begun_at = 0;
};

/// A frame could not be written. The segment is as it was before, and can still be added to.
class AppendFailed : public Error {
 public:
  using Error::Error;
};

class SegmentWriter {
 public:
  /// Makes the file, and gives its size.
  static std::uint64_t create(Disk& disk, const std::string& path, const SegmentHeader& head);

  /// Cuts the file to `size`, and syncs it.
  SegmentWriter(Disk& disk, const std::string& path, std::uint64_t number, std::uint64_t size);

  std::uint64_t size() const { return size_; }

  /// A frame that fails is taken out again. After any failure but Unwritten, the writer must not be used.
  void commit(std::string_view payload, bool syncs);
  void sync() { file_->sync(); }

 private:
  void append_frame(std::string_view payload);
  void roll_back(std::uint64_t size, const Error& failure);

  std::unique_ptr<DiskFile> file_;
  std::uint64_t number_;
  std::uint64_t size_;
  /// What each frame vouches for.
  std::uint64_t committed_;
};

class SegmentReader {
 public:
  /// Throws as `read_head` does.
  SegmentReader(Disk& disk, std::string path, std::uint64_t number);

  const SegmentHeader& head() const { return head_; }
  /// After the frames that have been read.
  std::uint64_t offset() const { return offset_; }

  /// Up to here, those frames vouch that the file was committed.
  std::uint64_t committed() const { return committed_; }
  /// The next payload. Nothing if the rest is empty or was never committed, though it may yet grow. Throws
  /// Damage if a later frame says that it was.
  std::optional<std::string> next();
  [[noreturn]] void fail() const;

 private:
  std::string_view bytes_at(std::uint64_t offset, std::size_t size);
  std::optional<std::string> whole_frame();
  bool is_vouched_for();

  Disk& disk_;
  std::string path_;
  SegmentHeader head_;
  std::uint64_t offset_ = 0;
  std::uint64_t committed_ = 0;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
};

}  // namespace weir::journal

// The offsets of a journalled file source. They recognize a file by checksums of its bytes, whatever its
// name.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "weir/connector.hpp"

namespace weir {

/// Identifies the first `size` bytes of a file's contents, which for a compressed file are the unpacked
/// bytes.
struct FileFingerprint {
  static constexpr std::uint64_t kHeadSize = 4096;

  void add(std::string_view bytes);
  bool has_same_bytes(const FileFingerprint& other) const;

  std::uint64_t size = 0;
  /// Checksums of the first kHeadSize bytes, and of all `size` bytes.
  std::uint32_t head_checksum = 0;
  std::uint32_t checksum = 0;
  /// A hash of the first kHeadSize bytes, as 32 bits cannot tell many thousands of small files apart. It is 0
  /// in an offset of release 0.3.0.
  std::uint64_t head_hash = 0;
  /// Whether the file ended here, so that a last line was taken for a row even without a line break.
  bool has_ended = false;
  /// Whether the bytes are those of a gzip file before unpacking, as release 0.3.0 took them.
  bool is_packed = false;
};

/// How far a file has been read. A file is always read from its start, and its first `rows` rows are dropped.
struct FileOffset {
  static FileOffset of(const std::string& name, const Offset& stored);
  std::string encoded() const;

  std::uint64_t rows = 0;
  /// The rows lie within these bytes.
  FileFingerprint read = {};
  /// Set once the file has been read whole. It stays the same while the file does.
  std::string stamp = {};
  /// Set for a followed file, as its next rotation may start with the same bytes.
  std::uint64_t inode = 0;
};

/// Tracks the reading of one file, and adds its offsets to the batches.
class FileOffsetTracker {
 public:
  /// How much of the file has been read. `Broken` is as much as can be.
  enum class Extent { Partial, Whole, Broken };

  /// `known` says how many of the file's first rows the journal already has, which are dropped as duplicates.
  /// Its stamp is the one to store once the file has been read whole.
  FileOffsetTracker(std::string name, FileOffset known) : name_(std::move(name)), known_(std::move(known)) {}

  /// Returns a reader that fingerprints the bytes that pass through it. It must not outlive this tracker.
  std::unique_ptr<ByteReader> watch(std::shared_ptr<ByteReader> contents);
  /// Adds the offsets to a batch, whose entries from `first` on are this file's latest rows.
  void annotate(RowBatch& rows, std::size_t first, Extent extent, std::uint64_t inode = 0);

 private:
  class FingerprintingReader;

  std::string name_;
  FileOffset known_;
  FileFingerprint read_;
  std::uint64_t rows_ = 0;
  bool has_begun_ = false;
};

}  // namespace weir

#include "connectors/file/file_offsets.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "base/io/file_compression.hpp"
#include "base/io/gzip.hpp"
#include "formats/binary/binary_codec.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir {

void FileFingerprint::add(std::string_view bytes) {
  if (bytes.empty()) return;
  const std::string_view head = bytes.substr(0, kHeadSize - std::min(size, kHeadSize));
  for (const char c : head)
    head_hash = multiply_fold((head_hash + kHashMultiplier) ^ static_cast<unsigned char>(c), kHashMultiplier);
  head_checksum = crc32_of(head, head_checksum);
  checksum = crc32_of(bytes, checksum);
  size += bytes.size();
}

bool FileFingerprint::has_same_bytes(const FileFingerprint& other) const {
  return size == other.size && checksum == other.checksum && head_checksum == other.head_checksum &&
         (head_hash == other.head_hash || head_hash == 0 || other.head_hash == 0);
}

FileOffset FileOffset::of(const std::string& name, const Offset& stored) {
  FileOffset offset{stored.rows};
  if (stored.bytes.empty()) return offset;
  BinaryReader in(stored.bytes);
  FileFingerprint& read = offset.read;
  read = {in.number(), static_cast<std::uint32_t>(in.number()), static_cast<std::uint32_t>(in.number())};
  offset.stamp = in.text();
  if (in.is_at_end()) {
    // An offset of release 0.3.0 ends here. Without its stamp, a gzip file is read once more, which gives it
    // a fingerprint of its contents.
    read.is_packed = compression_of(name) == FileCompression::Gzip;
    if (read.is_packed) offset.stamp.clear();
    read.has_ended = !offset.stamp.empty();
    return offset;
  }
  offset.rows += in.number();
  read.head_hash = in.number();
  read.has_ended = in.number() != 0;
  read.is_packed = in.number() != 0;
  offset.inode = in.number();
  return offset;
}

std::string FileOffset::encoded() const {
  using Numbers = std::initializer_list<std::uint64_t>;
  std::string bytes;
  BinaryWriter out(bytes);
  for (const std::uint64_t number : Numbers{read.size, read.head_checksum, read.checksum}) out.number(number);
  out.text(stamp);
  for (const std::uint64_t number :
       Numbers{rows, read.head_hash, read.has_ended ? 1U : 0U, read.is_packed ? 1U : 0U, inode})
    out.number(number);
  return bytes;
}

class FileOffsetTracker::FingerprintingReader final : public ByteReader {
 public:
  FingerprintingReader(std::shared_ptr<ByteReader> file, FileFingerprint& read)
      : file_(std::move(file)), read_(read) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const std::optional<std::size_t> size = file_->read(buffer);
    read_.add({buffer.data(), size.value_or(0)});
    read_.has_ended = !size;
    return size;
  }
  Progress progress() const override { return file_->progress(); }

 private:
  std::shared_ptr<ByteReader> file_;
  FileFingerprint& read_;
};

std::unique_ptr<ByteReader> FileOffsetTracker::watch(std::shared_ptr<ByteReader> contents) {
  return std::make_unique<FingerprintingReader>(std::move(contents), read_);
}

// The offset goes before the rows, so that the journal never has a row without the fingerprint of its bytes.
void FileOffsetTracker::annotate(RowBatch& rows, std::size_t first, Extent extent, std::uint64_t inode) {
  Batch& batch = batch_of(rows);
  const std::size_t added = batch.entries().size() - first;
  if (added == 0 && extent == Extent::Partial && (has_begun_ || inode == 0)) return;
  FileFingerprint read = rows_ + added < known_.rows ? known_.read : read_;
  // A file that ends in a fault has not had its last line taken.
  if (extent == Extent::Broken) read.has_ended = false;
  const std::string offset = FileOffset{rows_, read, {}, inode}.encoded();
  std::exchange(has_begun_, true) ? rows.set_offset(offset) : rows.start_part(name_, offset, known_.rows);
  batch.move_last_to(first);
  rows_ += added;
  if (extent == Extent::Whole) rows.set_offset(FileOffset{rows_, read_, known_.stamp}.encoded());
}

}  // namespace weir

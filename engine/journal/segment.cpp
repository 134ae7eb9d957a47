#include "journal/segment.hpp"

#include <limits>

#include <fmt/core.h>

#include "base/assert.hpp"
#include "base/io/gzip.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::journal {
namespace {

constexpr std::string_view kKind = "WEIRJRNL";
constexpr std::string_view kFrameStart = "\xF7WJF";
constexpr std::size_t kSizeAt = 4;
constexpr std::size_t kCommittedAt = 8;
constexpr std::size_t kPayloadCheckAt = 16;
constexpr std::size_t kCheckAt = 20;
constexpr std::size_t kHeaderSize = 24;
constexpr std::size_t kReadAhead = std::size_t{1} << 20U;

// The checksum covers the frame's position, so that a copy of a frame inside a row is not taken for a frame.
std::uint32_t frame_header_checksum(std::string_view header, std::uint64_t segment, std::uint64_t offset) {
  std::string checked(header.substr(0, kCheckAt));
  append_fixed(checked, segment);
  append_fixed(checked, offset);
  return crc32_of(checked);
}

bool is_header(std::string_view bytes, std::uint64_t segment, std::uint64_t offset) {
  return bytes.size() >= kHeaderSize &&
         fixed_at<std::uint32_t>(bytes, kCheckAt) == frame_header_checksum(bytes, segment, offset);
}

}  // namespace

std::uint64_t SegmentWriter::create(Disk& disk, const std::string& path, const SegmentHeader& header) {
  std::string contents;
  BinaryWriter out(contents);
  for (const std::uint64_t number :
       {header.number, header.previous_size, static_cast<std::uint64_t>(header.begun_at)})
    out.number(number);
  const std::string bytes = encode_header(kKind, contents);
  replace_file(disk, path, bytes);
  return bytes.size();
}

SegmentWriter::SegmentWriter(Disk& disk, const std::string& path, std::uint64_t number, std::uint64_t size)
    : file_(disk.append_to(path, size)), number_(number), size_(size), committed_(size) {
  file_->sync();
}

void SegmentWriter::append_frame(std::string_view head, std::string_view body) {
  if (head.size() + body.size() > std::numeric_limits<std::uint32_t>::max())
    throw Error("one input is larger than 4 GiB, which is the journal's limit");
  WEIR_ASSERT(committed_ <= size_, "a frame vouches only for bytes that lie before it");
  std::string header(kFrameStart);
  append_fixed<std::uint32_t>(header, head.size() + body.size());
  append_fixed(header, committed_);
  append_fixed(header, crc32_of(body, crc32_of(head)));
  append_fixed(header, frame_header_checksum(header, number_, size_));
  file_->append(header.append(head));
  if (!body.empty()) file_->append(body);
  size_ += header.size() + body.size();
}

void SegmentWriter::commit(std::string_view head, std::string_view body, bool syncs) {
  WEIR_ASSERT(!head.empty(), "an empty frame of the journal only vouches for the frame before it");
  const std::uint64_t before = size_;
  bool is_appended = false;
  try {
    append_frame(head, body);
    is_appended = true;
    if (syncs) file_->sync();
    committed_ = size_;
    // An empty frame records the commit. Without it, corruption of the last frame would pass for a torn tail.
    append_frame({}, {});
  } catch (const Error& failure) {
    roll_back(before, failure);
    if (is_appended) throw;
    throw AppendFailed(failure.what());
  }
}

// A commit that was reported as failed must not take effect after a restart.
void SegmentWriter::roll_back(std::uint64_t size, const Error& failure) {
  try {
    file_->truncate(size);
    file_->sync();
  } catch (const Error&) {
    throw Error(fmt::format("{}; the last inputs could not be taken out again, and may run at the next start",
                            failure.what()));
  }
  size_ = size;
}

SegmentReader::SegmentReader(Disk& disk, std::string path, std::uint64_t number)
    : disk_(disk), path_(std::move(path)) {
  const FileHeader header = read_header(disk, path_, kKind);
  BinaryReader in(header.contents);
  header_ = {in.number(), in.number(), static_cast<Nanos>(in.number())};
  if (header_.number != number)
    throw CorruptFile(fmt::format("{} is another part of a journal than its name says", path_));
  offset_ = committed_ = header.end;
}

std::string_view SegmentReader::bytes_at(std::uint64_t offset, std::size_t size) {
  if (offset < buffer_offset_ || offset + size > buffer_offset_ + buffer_.size()) {
    buffer_ = disk_.read(path_, offset, std::max(size, kReadAhead));
    buffer_offset_ = offset;
  }
  return std::string_view(buffer_).substr(offset - buffer_offset_, size);
}

std::optional<std::string> SegmentReader::whole_frame() {
  const std::string header(bytes_at(offset_, kHeaderSize));
  if (!is_header(header, header_.number, offset_)) return std::nullopt;
  const auto size = fixed_at<std::uint32_t>(header, kSizeAt);
  const std::string_view payload = bytes_at(offset_ + kHeaderSize, size);
  if (payload.size() != size || crc32_of(payload) != fixed_at<std::uint32_t>(header, kPayloadCheckAt))
    return std::nullopt;
  offset_ += kHeaderSize + size;
  committed_ = fixed_at<std::uint64_t>(header, kCommittedAt);
  return std::string(payload);
}

bool SegmentReader::is_known_committed() {
  for (std::uint64_t start = offset_;; start += kReadAhead) {
    const std::string_view bytes = bytes_at(start, kReadAhead + kHeaderSize);
    for (std::size_t at = 0; (at = bytes.find(kFrameStart, at)) != std::string_view::npos; ++at) {
      if (is_header(bytes.substr(at), header_.number, start + at) &&
          fixed_at<std::uint64_t>(bytes, at + kCommittedAt) > offset_)
        return true;
    }
    if (bytes.size() <= kReadAhead) return false;
  }
}

std::optional<std::string> SegmentReader::next() {
  while (true) {
    std::optional<std::string> payload = whole_frame();
    if (!payload && !is_known_committed()) return std::nullopt;
    // A daemon may have finished writing the frame since the first attempt.
    if (!payload) payload = whole_frame();
    if (!payload) fail();
    if (!payload->empty()) return payload;
  }
}

void SegmentReader::fail() const {
  throw CorruptFile(
      fmt::format("{0} is damaged at byte {1}\n  hint: put back a sound copy of it. Or give up all the "
                  "project's inputs from there on: "
                  "remove the folder's files with higher numbers, and run: truncate -s {1} {0}",
                  path_, offset_));
}

}  // namespace weir::journal

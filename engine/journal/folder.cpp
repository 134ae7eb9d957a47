#include "journal/folder.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "formats/value/value_text.hpp"

namespace weir::journal {
namespace {

constexpr std::string_view kCheckpointKind = "WEIRCHKP";
constexpr std::string_view kSegmentEnding = ".journal";
constexpr std::string_view kCheckpointEnding = ".checkpoint";
constexpr std::size_t kNewestKept = 3;
// Every 32nd checkpoint is kept too, so that replaying an old row need not start at the first segment.
constexpr std::uint64_t kKeepEvery = 32;

// The CRC-32 of any bytes that end with their own CRC-32, as saved state does.
constexpr std::uint32_t kStateChecksum = 0x2144DF1C;

bool any(const Marks& /*marks*/) { return true; }

[[noreturn]] void fail_missing(const std::string& path) {
  throw CorruptFile(
      fmt::format("{} is missing\n  hint: put it back. Or give up all the project's inputs from there on: "
                  "remove the folder's files with that number or a higher one",
                  path));
}

[[noreturn]] void fail_no_start(const Folder& folder) {
  throw CorruptFile(fmt::format(
      "{} has no sound checkpoint, and its first inputs are gone\n  hint: put back a sound copy. Or "
      "move the folder away, and the project starts empty",
      folder.path()));
}

}  // namespace

std::string Folder::segment_path(std::uint64_t number) const {
  return fmt::format("{}/{:010}{}", path_, number, kSegmentEnding);
}
std::string Folder::checkpoint_path(std::uint64_t number) const {
  return fmt::format("{}/{:010}{}", path_, number, kCheckpointEnding);
}
std::vector<std::uint64_t> Folder::segments() const { return numbers_of(kSegmentEnding); }
Position Folder::end() const {
  const std::uint64_t last = segments().back();
  return {last, disk_->size_of(segment_path(last)).value_or(0)};
}

std::uint64_t Folder::bytes_between(std::uint64_t first, const Position& position) const {
  std::uint64_t bytes = position.offset;
  for (std::uint64_t number = first; number < position.segment; ++number)
    bytes += disk_->size_of(segment_path(number)).value_or(0);
  return bytes;
}

std::vector<std::uint64_t> Folder::checkpoints() const { return numbers_of(kCheckpointEnding); }

std::vector<std::uint64_t> Folder::numbers_of(std::string_view suffix) const {
  std::vector<std::uint64_t> numbers;
  for (const std::string& name : disk_->names_in(path_)) {
    const auto number =
        name.ends_with(suffix) ? parse_long(name.substr(0, name.size() - suffix.size())) : std::nullopt;
    if (number) numbers.push_back(*number);
  }
  return numbers;
}

Folder::CheckpointHeader Folder::read_checkpoint_header(std::uint64_t number) const {
  const FileHeader stored = read_header(*disk_, checkpoint_path(number), kCheckpointKind);
  BinaryReader in(stored.contents);
  CheckpointHeader header{{in.number()}, in.number(), stored.end};
  read_marks(in.text(), header.checkpoint.marks);
  return header;
}

std::optional<Checkpoint> Folder::read(std::uint64_t number,
                                       const std::function<bool(const Marks&)>& is_usable, Log& log) const {
  const std::string path = checkpoint_path(number);
  try {
    auto [checkpoint, check, state_offset] = read_checkpoint_header(number);
    if (!is_usable(checkpoint.marks)) return std::nullopt;
    checkpoint.state = disk_->read(path, state_offset, std::string::npos);
    if (checkpoint.segment != number || crc32_of(checkpoint.state) != check)
      throw CorruptFile(path + " is damaged");
    return std::move(checkpoint);
  } catch (const CorruptFile& corruption) {
    log.warning(fmt::format("{}, so another is used", corruption.what()));
  } catch (const Error&) {
    // A daemon may have pruned the checkpoint meanwhile.
    if (disk_->size_of(path)) throw;
  }
  return std::nullopt;
}

std::optional<Checkpoint> Folder::newest_checkpoint(const std::function<bool(const Marks&)>& is_usable,
                                                    Log& log, std::uint64_t before) const {
  const std::vector<std::uint64_t> numbers = checkpoints();
  for (const std::uint64_t number : std::views::reverse(numbers)) {
    if (number >= before) continue;
    if (auto checkpoint = read(number, is_usable, log)) return checkpoint;
  }
  return disk_->size_of(segment_path(1)) && is_usable({}) ? std::optional(Checkpoint{}) : std::nullopt;
}

Checkpoint Folder::oldest_checkpoint(Log& log) const {
  if (disk_->size_of(segment_path(1))) return {};
  for (const std::uint64_t number : checkpoints()) {
    if (auto checkpoint = read(number, any, log)) return std::move(*checkpoint);
  }
  fail_no_start(*this);
}

std::string Folder::encode_checkpoint_header(std::uint64_t number, const Marks& marks) {
  std::string contents;
  BinaryWriter marks_out(contents);
  for (const auto& [name, mark] : marks) write_mark(marks_out, name, mark);
  std::string start;
  for (const std::uint64_t each : {number, std::uint64_t{kStateChecksum}, contents.size()})
    BinaryWriter(start).number(each);
  contents.insert(0, start);
  return contents;
}

void Folder::write_checkpoint(std::uint64_t number, std::string_view header, ChunkQueue& state) const {
  replace_file(*disk_, checkpoint_path(number), [&](DiskFile& file) {
    file.append(encode_header_prefix(kCheckpointKind, header));
    file.append(header);
    while (const std::optional<std::string> chunk = state.pop()) file.append(*chunk);
  });
}

void Folder::fail_shorter_than(std::string_view reader, std::uint64_t missing_rows) const {
  throw CorruptFile(
      fmt::format("{} is damaged: its journal lacks {} that {} has had\n  hint: put back a sound copy of the "
                  "folder, or take out "
                  "what was added to a sink's file by hand. Or start once with --accept-loss, to go on "
                  "without those inputs; a "
                  "sink's file is then kept under another name",
                  path_, counted(missing_rows, "row"), reader));
}

void Folder::prune(std::optional<Nanos> trim_before, const Retention& retention) const {
  const std::vector<std::uint64_t> numbers = checkpoints();
  if (numbers.size() < kNewestKept) return;
  const std::uint64_t oldest_recent = numbers[numbers.size() - kNewestKept];
  const std::vector<std::uint64_t> all_segments = segments();
  std::uint64_t first_kept = all_segments.front();
  for (const std::uint64_t number : numbers) {
    if (!trim_before || number > oldest_recent) break;
    if (SegmentReader(*disk_, segment_path(number), number).header().begun_at > *trim_before) break;
    if (number > first_kept && !retention.allows_start_at(read_checkpoint_header(number).checkpoint.marks))
      break;
    first_kept = number;
  }
  for (const std::uint64_t number : numbers) {
    if (number < first_kept || (number > first_kept && number < oldest_recent && number % kKeepEvery != 0))
      disk_->remove(checkpoint_path(number));
  }
  // No checkpoint may outlast its segment.
  if (first_kept != all_segments.front()) disk_->sync_folder(path_);
  for (const std::uint64_t number : all_segments) {
    if (number >= first_kept) break;
    disk_->remove(segment_path(number));
    disk_->sync_folder(path_);
  }
}

FrameReader::FrameReader(Folder folder, std::uint64_t segment) : folder_(std::move(folder)) {
  if (!folder_.disk().size_of(folder_.segment_path(segment))) fail_missing(folder_.segment_path(segment));
  segment_ = std::make_unique<SegmentReader>(folder_.disk(), folder_.segment_path(segment), segment);
}

std::optional<FrameReader::Frame> FrameReader::next_in_segment() {
  const std::uint64_t offset = segment_->offset();
  std::optional<std::string> payload = segment_->next();
  if (!payload) return std::nullopt;
  return Frame{std::move(*payload), segment_->header().number, offset};
}

std::optional<FrameReader::Frame> FrameReader::next() {
  while (true) {
    if (auto frame = next_in_segment()) return frame;
    const std::uint64_t number = segment_->header().number + 1;
    const std::string path = folder_.segment_path(number);
    if (!folder_.disk().size_of(path)) {
      if (folder_.segments().back() > number && !folder_.disk().size_of(path)) fail_missing(path);
      return std::nullopt;
    }
    auto following = std::make_unique<SegmentReader>(folder_.disk(), path, number);
    // A daemon may have appended to the current segment before it began the next.
    if (auto frame = next_in_segment()) return frame;
    if (segment_->offset() != following->header().previous_size) segment_->fail();
    segment_ = std::move(following);
  }
}

namespace {

// Checks the segment before checkpoint `number`. Recovery will need it if that checkpoint is corrupted later.
void check_segment_before(std::uint64_t number, const Folder& folder) {
  const std::string path = folder.segment_path(number - 1);
  if (!folder.disk().size_of(path)) return;
  const std::uint64_t size = FrameReader(folder, number).segment().header().previous_size;
  try {
    SegmentReader segment(folder.disk(), path, number - 1);
    while (segment.next()) {
    }
    if (segment.offset() != size) segment.fail();
  } catch (const CorruptFile& corruption) {
    const std::string_view cause = corruption.what();
    throw CorruptFile(
        fmt::format("{}\n  hint: put back a sound copy of it. Or remove it and the folder's files with that "
                    "number or a lower "
                    "one: the project's state stays whole, but those inputs can no longer be replayed",
                    cause.substr(0, cause.find('\n'))));
  }
}

}  // namespace

FolderScan FolderScan::of(const Folder& folder, Log& log) {
  if (folder.is_empty()) return {};
  auto checkpoint = folder.newest_checkpoint(any, log);
  if (!checkpoint) fail_no_start(folder);
  check_segment_before(checkpoint->segment, folder);
  FolderScan scan{std::move(*checkpoint), {}};
  scan.marks = scan.checkpoint.marks;
  FrameReader frames(folder, scan.checkpoint.segment);
  while (const auto frame = frames.next()) {
    read_marks(frame->marks(), scan.marks);
    scan.bytes_since_checkpoint += frame->bytes.size();
  }
  scan.last_segment = frames.segment().header().number;
  scan.last_size = frames.segment().offset();
  scan.last_committed = frames.segment().committed();
  return scan;
}

}  // namespace weir::journal

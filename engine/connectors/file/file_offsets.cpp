#include "connectors/file/file_offsets.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

using File = Source::Resumption::File;

void add_to(FileFingerprint& read, std::string_view bytes) {
  if (read.size < FileFingerprint::kHeadSize)
    read.head_checksum =
        crc32_of(bytes.substr(0, FileFingerprint::kHeadSize - read.size), read.head_checksum);
  read.checksum = crc32_of(bytes, read.checksum);
  read.size += bytes.size();
}

/// The file's size and modification time, as text. Empty if they cannot be read.
std::string modification_stamp(const std::string& path) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  const auto time = std::filesystem::last_write_time(path, unknown);
  return unknown ? "" : fmt::format("{}@{}", size, time.time_since_epoch().count());
}

}  // namespace

class FileOffsetTracker::FingerprintingReader final : public FileReader {
 public:
  FingerprintingReader(std::shared_ptr<FileReader> file, FileFingerprint& read)
      : file_(std::move(file)), read_(read) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const std::optional<std::size_t> size = file_->read(buffer);
    add_to(read_, {buffer.data(), size.value_or(0)});
    return size;
  }
  Progress progress() const override { return file_->progress(); }

 private:
  std::shared_ptr<FileReader> file_;
  FileFingerprint& read_;
};

std::unique_ptr<FileReader> FileOffsetTracker::watch(std::shared_ptr<FileReader> file) {
  return std::make_unique<FingerprintingReader>(std::move(file), read_);
}

void FileOffsetTracker::annotate(Batch& batch, Extent extent) {
  const bool is_whole = extent == Extent::Whole;
  if (batch.entries().empty() && !is_whole) return;
  batch.add_control_message_first({.kind = ControlMessage::Kind::Read, .read = read_});
  if (!std::exchange(has_begun_, true))
    batch.add_control_message_first({ControlMessage::Kind::Start, {0, known_.rows}, name_, known_.read});
  if (is_whole) batch.add_control_message({.kind = ControlMessage::Kind::Whole, .text = known_.stamp});
}

FileOffsets::FileOffsets(const ConnectorRequest& request, RowOrder order)
    : settings_(request.settings),
      folder_(request.folder),
      files_(request.files),
      log_(request.log),
      is_sorted_(order != RowOrder::AsWritten) {}

FileFingerprint FileOffsets::prefix_fingerprint(const std::string& path, std::uint64_t size) const {
  FileFingerprint read;
  if (!files_.is_file(path)) return read;
  const std::unique_ptr<FileReader> file = files_.open(path);
  std::vector<char> buffer(std::min<std::uint64_t>(size, std::uint64_t{1} << 18U));
  while (read.size < size) {
    const auto got =
        file->read(std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), size - read.size)));
    if (!got) break;
    add_to(read, {buffer.data(), *got});
  }
  return read;
}

bool FileOffsets::starts_with(const std::string& path, const FileFingerprint& read) const {
  if (prefix_fingerprint(path, std::min(read.size, FileFingerprint::kHeadSize)).head_checksum !=
      read.head_checksum)
    return false;
  // A sorted file must not have grown, as new rows may sort before those already taken. Reading one more byte
  // detects that.
  const FileFingerprint found = prefix_fingerprint(path, read.size + (is_sorted_ ? 1 : 0));
  return found.size == read.size && found.checksum == read.checksum;
}

const File* FileOffsets::find_renamed(const std::string& path, const Source::Resumption& earlier) const {
  const std::uint32_t head_check = prefix_fingerprint(path, FileFingerprint::kHeadSize).head_checksum;
  for (const auto& [name, file] : earlier.files) {
    if (file.rows == 0 || file.read.size == 0) continue;
    if (file.read.size >= FileFingerprint::kHeadSize && file.read.head_checksum != head_check) continue;
    if (!starts_with(path, file.read) || starts_with(std::filesystem::path(folder_) / name, file.read))
      continue;
    log_.info(fmt::format("{} is the file that was called {}, and goes on after its {}", path, name,
                          counted(file.rows, "row")));
    return &file;
  }
  return nullptr;
}

std::optional<FileOffsetTracker> FileOffsets::tracker_for(const std::string& path,
                                                          const Source::Resumption& earlier) const {
  const std::string name = name_of(path);
  const std::string stamp = modification_stamp(path);
  const File known = earlier.files.contains(name) ? earlier.files.at(name) : File{};
  if (!stamp.empty() && stamp == known.stamp) return std::nullopt;
  if (known.rows != 0 && starts_with(path, known.read))
    return FileOffsetTracker(name, {known.rows, known.read, stamp});
  if (const File* renamed = find_renamed(path, earlier))
    return FileOffsetTracker(name, {renamed->rows, renamed->read, stamp});
  if (known.rows == 0) return FileOffsetTracker(name, {.stamp = stamp});
  if (!earlier.is_table && known.read.size >= FileFingerprint::kHeadSize &&
      prefix_fingerprint(path, FileFingerprint::kHeadSize).head_checksum == known.read.head_checksum)
    throw Error(fmt::format(
        "{} has been edited since {} taken from it, so there is no telling which are new\n  hint: "
        "put it back as it was. Or give it another name, and all of it is read again",
        path, counted(known.rows, "row") + (known.rows == 1 ? " was" : " were")));
  log_.warning(fmt::format("{} is another file than before, and is read from its start", path));
  return FileOffsetTracker(name, {.stamp = stamp});
}

}  // namespace weir

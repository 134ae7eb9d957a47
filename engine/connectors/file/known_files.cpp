#include "connectors/file/known_files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/io/file_compression.hpp"
#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

constexpr std::uint64_t kHeadSize = FileFingerprint::kHeadSize;

/// The file's size and modification time, as text. Empty if they cannot be read.
std::string modification_stamp(const std::string& path) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  const auto time = std::filesystem::last_write_time(path, unknown);
  return unknown ? "" : fmt::format("{}@{}", size, time.time_since_epoch().count());
}

}  // namespace

/// One pass over a file, which stops at the sizes of fingerprints to compare them.
class KnownFiles::Scan {
 public:
  /// With `is_packed`, a compressed file is not unpacked.
  Scan(FileSystem& files, const std::string& path, bool is_packed) : read_{.is_packed = is_packed} {
    if (files.is_file(path)) file_ = files.open(path);
    try {
      if (file_ && !is_packed) file_ = decompressing_reader(std::move(file_), path);
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }

  /// Returns false if the file is shorter than `size`.
  bool advance_to(std::uint64_t size) {
    while (read_.size < size && !ahead().empty()) {
      const std::string_view bytes = ahead().substr(0, size - read_.size);
      read_.add(bytes);
      taken_ += bytes.size();
    }
    return read_.size == size;
  }
  bool is_at(const FileFingerprint& read) const {
    return read.is_packed == read_.is_packed && read.has_same_bytes(read_);
  }
  bool is_at_end() { return ahead().empty(); }
  const FileFingerprint& read() const { return read_; }
  /// Set if the scan has ended early, as at a damaged compressed file.
  const std::exception_ptr& failure() const { return failure_; }

  /// Returns the text before this point, if the point is in the middle of a line.
  std::optional<std::string> open_line() {
    // Zero bytes are dropped, as UTF-16 has them beside a line break.
    std::string after(ahead().substr(0, 4));
    std::string before = buffer_.substr(taken_ - std::min(taken_, kKeptBytes), std::min(taken_, kKeptBytes));
    std::erase(before, '\0');
    std::erase(after, '\0');
    before.erase(0, before.find_last_of("\r\n") + 1);
    const bool is_open = !before.empty() && !after.empty() && after.find_first_of("\r\n") != 0;
    return is_open ? std::optional(before) : std::nullopt;
  }

 private:
  static constexpr std::size_t kKeptBytes = 256;
  static constexpr std::size_t kChunkBytes = std::size_t{64} << 10U;

  std::string_view ahead() {
    while (file_ && taken_ == buffer_.size()) {
      buffer_.erase(0, taken_ - std::min(taken_, kKeptBytes));
      taken_ = buffer_.size();
      buffer_.resize(taken_ + (read_.size < kHeadSize ? kHeadSize : kChunkBytes));
      std::optional<std::size_t> size;
      try {
        size = file_->read(std::span(buffer_).subspan(taken_));
      } catch (const Error&) {
        failure_ = std::current_exception();
      }
      buffer_.resize(taken_ + size.value_or(0));
      if (!size) file_.reset();
    }
    return std::string_view(buffer_).substr(taken_);
  }

  std::unique_ptr<ByteReader> file_;
  FileFingerprint read_;
  std::string buffer_;
  std::size_t taken_ = 0;
  std::exception_ptr failure_;
};

KnownFiles::KnownFiles(const ConnectorRequest& request, bool is_sorted)
    : settings_(request.settings),
      folder_(request.folder),
      files_(request.files),
      log_(request.log),
      is_sorted_(is_sorted),
      is_table_(request.is_table) {}

void KnownFiles::load(const Offsets& offsets) {
  for (const auto& [name, offset] : offsets.parts) {
    const Record& record = *records_.emplace(name, FileOffset::of(name, offset)).first;
    const FileFingerprint& read = record.second.read;
    if (record.second.rows == 0 || read.size == 0) continue;
    has_packed_records_ |= read.is_packed;
    (read.size < kHeadSize ? small_sizes_ : large_sizes_[read.head_checksum]).insert(read.size);
    maybe_moved_[{read.size, read.checksum}].push_back(&record);
  }
}

FileOffset KnownFiles::recorded(const std::string& path) const {
  const auto record = records_.find(name_of(path));
  return record == records_.end() ? FileOffset{} : record->second;
}

bool KnownFiles::is_finished(const std::string& path) const {
  const std::string stamp = recorded(path).stamp;
  return !stamp.empty() && stamp == modification_stamp(path);
}

bool KnownFiles::starts_with(const std::string& path, const FileFingerprint& read) const {
  Scan scan(files_, path, read.is_packed);
  scan.advance_to(std::min(read.size, kHeadSize));
  return scan.read().head_checksum == read.head_checksum && scan.advance_to(read.size) && scan.is_at(read);
}

const KnownFiles::Record* KnownFiles::find_moved(const FileFingerprint& read) {
  const auto found = maybe_moved_.find({read.size, read.checksum});
  if (found == maybe_moved_.end()) return nullptr;
  std::vector<const Record*>& records = found->second;
  for (auto at = records.end(); at != records.begin();) {
    const auto& [name, offset] = **--at;
    if (offset.read.is_packed != read.is_packed || !offset.read.has_same_bytes(read)) continue;
    if (!starts_with(std::filesystem::path(folder_) / name, offset.read)) return *at;
    at = records.erase(at);
  }
  return nullptr;
}

KnownFiles::Match KnownFiles::best_match(Scan& scan, const std::vector<const Record*>& own) {
  Match best;
  const auto try_sizes = [&](const std::set<std::uint64_t>& sizes) {
    for (const std::uint64_t size : sizes) {
      if (!scan.advance_to(size)) return;
      // A sorted file must not have grown, as new rows may sort before those already taken.
      if (is_sorted_ && !scan.is_at_end()) continue;
      const auto fits = std::ranges::find_if(own, [&](auto* each) { return scan.is_at(each->second.read); });
      const Record* record = fits != own.end() ? *fits : nullptr;
      if (record == nullptr) record = find_moved(scan.read());
      if (record == nullptr || (best.record != nullptr && record->second.rows < best.record->second.rows))
        continue;
      best = {record, record->second.read.has_ended ? scan.open_line() : std::nullopt};
    }
  };
  try_sizes(small_sizes_);
  if (large_sizes_.empty() || !scan.advance_to(kHeadSize)) return best;
  if (const auto sizes = large_sizes_.find(scan.read().head_checksum); sizes != large_sizes_.end())
    try_sizes(sizes->second);
  return best;
}

FileOffsetTracker KnownFiles::resume(const FileChoice& file) {
  const std::string& path = file.path;
  const std::string name = name_of(path);
  const std::string stamp = modification_stamp(path);
  // A file and its compressed forms are one file, even while several exist.
  std::vector<std::string> forms{name};
  const std::string plain = without_compression(name);
  if (plain != name) forms.push_back(plain);
  for (const auto& [extension, compression] : kCompressionExtensions) {
    if (compression != file.compression) forms.push_back(plain + std::string(extension));
  }
  std::vector<const Record*> own;
  for (const std::string& each : forms) {
    if (const auto found = records_.find(each); found != records_.end() && found->second.rows != 0)
      own.push_back(&*found);
  }
  if (maybe_moved_.empty()) return {name, {.stamp = stamp}};

  Scan scan(files_, path, /*is_packed=*/false);
  Match match = best_match(scan, own);
  std::optional<Scan> packed;
  if (match.record == nullptr && file.compression == FileCompression::Gzip && has_packed_records_)
    match = best_match(packed.emplace(files_, path, /*is_packed=*/true), own);

  if (match.grown_line && file.format->framing == Format::Framing::Lines) {
    if (is_table_) return {name, {.stamp = stamp}};
    throw Error(fmt::format(
        "the last line of {} was taken for a row when it was '{}', and has grown since\n  hint: the file was "
        "read while it was being written, and that row cannot be taken back. To go on, make the line end "
        "where it did, and send a correction. For a file that grows, set follow = true",
        path, excerpt(*match.grown_line)));
  }
  if (match.record != nullptr) {
    const auto& [former, offset] = *match.record;
    if (former != name)
      log_.info(fmt::format("{} is the file that was called {}, and goes on after its {}", path, former,
                            counted(offset.rows, "row")));
    return {name, {offset.rows, offset.read, stamp}};
  }
  if (own.empty()) return {name, {.stamp = stamp}};
  if (scan.failure()) std::rethrow_exception(scan.failure());
  for (const Record* record : own) {
    const auto& [rows, read, old_stamp, inode] = record->second;
    const FileFingerprint& found = (read.is_packed && packed ? *packed : scan).read();
    if (is_table_ || read.size < kHeadSize || found.head_checksum != read.head_checksum) continue;
    throw Error(fmt::format(
        "{} has been edited since {} taken from it, so there is no telling which are new\n  hint: "
        "put it back as it was. Or give it another name, and all of it is read again",
        path, counted(rows, "row") + (rows == 1 ? " was" : " were")));
  }
  if (own.front()->first == name)
    log_.warning(fmt::format("{} is another file than before, and is read from its start", path));
  return {name, {.stamp = stamp}};
}

}  // namespace weir

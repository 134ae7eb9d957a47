#include "connectors/file/resumed_file.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "base/io/file_compression.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir {
namespace {

constexpr std::size_t kCheckedBytes = 256;

std::string_view last_of(std::string_view bytes) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), kCheckedBytes));
}

}  // namespace

std::string link_target(const std::string& path) {
  return std::filesystem::is_symlink(path) ? std::filesystem::weakly_canonical(path).string() : path;
}

void keep_old_file(Disk& disk, const std::string& path, std::string_view why, Log& log) {
  if (disk.size_of(path).value_or(0) != 0)
    log.warning(fmt::format("{} is moved to {} and begun again, as {}", path, move_aside(disk, path), why));
}

class ResumedFile::Appender final : public FileWriter {
 public:
  explicit Appender(ResumedFile& owner) : owner_(owner) {}
  void write(std::string_view bytes) override { owner_.append(bytes); }
  void close() override {}

 private:
  ResumedFile& owner_;
};

std::optional<ResumedFile::SavedOffset> ResumedFile::SavedOffset::decode(std::string_view bytes) {
  if (bytes.empty() || bytes == kExportedOffset) return std::nullopt;
  BinaryReader in(bytes);
  SavedOffset saved{in.number(), in.number(), std::string(in.text())};
  // An offset of release 0.3.0 ends here.
  if (in.is_at_end()) return saved;
  saved.name = in.text();
  saved.record_ends = static_cast<RecordEnds>(in.number());
  if (!in.is_at_end()) saved.hour = static_cast<std::int64_t>(in.number());
  return saved;
}

std::string ResumedFile::SavedOffset::encoded() const {
  std::string bytes;
  BinaryWriter out(bytes);
  out.number(length);
  out.number(check);
  out.text(header);
  out.text(name);
  out.number(static_cast<std::uint64_t>(record_ends));
  if (hour) out.number(static_cast<std::uint64_t>(*hour));
  return bytes;
}

ResumedFile::ResumedFile(const ConnectorRequest& request, FileChoice choice, std::string header)
    : disk_(request.journal_disk),
      settings_(request.settings),
      folder_(request.folder),
      choice_(std::move(choice)),
      rolls_(FilePattern(choice_.path).has_fields()),
      log_(request.log),
      current_{.header = std::move(header), .record_ends = record_ends_of(*choice_.format)} {}

std::string ResumedFile::path_of(const SavedOffset& saved) const {
  return link_target(std::filesystem::path(folder_) / saved.name);
}

ResumedFile::SavedFiles ResumedFile::files_in(const SinkPosition& position) const {
  SavedFiles files{SavedOffset::decode(position.offset), SavedOffset::decode(position.replaced_offset)};
  auto& [own, replaced] = files;
  const std::string name = rolls_ ? "" : name_in_config(choice_.path, settings_, folder_);
  if (own && !rolls_) {
    own->name = name;
    own->record_ends = current_.record_ends;
  }
  for (std::optional<SavedOffset>* saved : {&own, &replaced}) {
    if (*saved && (*saved)->name.empty()) saved->reset();
  }
  if (!replaced || rolls_ || replaced->length <= replaced->header.size()) return files;
  // The file may have been renamed along with the sink.
  SavedOffset renamed = *replaced;
  renamed.name = name;
  if (!disk_->size_of(path_of(*replaced)) && compression_of(replaced->name) == choice_.compression &&
      file_matches(renamed))
    return {renamed, std::nullopt};
  return files;
}

std::optional<std::uint64_t> ResumedFile::inspect(const SinkPosition& position) const {
  const auto [own, replaced] = files_in(position);
  const std::optional<SavedOffset>& latest = replaced ? replaced : own;
  if (!latest) return position.rows;
  if (!file_matches(*latest)) return std::nullopt;
  const FileCompression compression = compression_of(latest->name);
  if (disk_->size_of(path_of(*latest)).value_or(0) <=
      (compression == FileCompression::None ? latest->header.size() : 0))
    return rolls_ || replaced ? position.rows : 0;
  if (latest->record_ends == RecordEnds::Unknown) return position.rows;
  const std::uint64_t later_records =
      count_records(*disk_, path_of(*latest), latest->length, latest->record_ends, compression);
  const bool counts_header = latest->length == 0 && !latest->header.empty() && later_records != 0;
  return position.rows + later_records - (counts_header ? 1 : 0);
}

std::optional<std::string> ResumedFile::resume(const SinkPosition& position) {
  const auto [own, replaced] = files_in(position);
  if (replaced && !position.has_lost_rows && disk_->size_of(path_of(*replaced)) && file_matches(*replaced))
    cut_back(*replaced)->sync();
  if (!own) return std::nullopt;

  const std::string path = path_of(*own);
  if (!position.has_lost_rows) current_.hour = own->hour;
  if (!file_matches(*own)) {
    if (!disk_->size_of(path))
      log_.warning(
          fmt::format("{} is gone, and is begun again after row {} of its stream", path, position.rows));
    keep_old_file(*disk_, path, "it is not as the daemon left it", log_);
  } else if (position.has_lost_rows) {
    keep_old_file(*disk_, path, "it has rows that the journal has lost", log_);
  } else if (own->length != 0 && own->header == current_.header) {
    file_ = cut_back(*own);
    current_ = *own;
    last_bytes_ = last_bytes_of(*own);
    return rolls_ ? FilePattern(choice_.path).path_at(own->hour) : choice_.path;
  } else if (disk_->size_of(path)) {
    cut_back(*own)->sync();
    keep_old_file(*disk_, path, "the stream has other columns now", log_);
  }
  return std::nullopt;
}

void ResumedFile::begin(const std::string& path, ConnectorContext& context, std::uint64_t rows) {
  current_.name = name_in_config(path, settings_, folder_);
  current_.length = current_.check = 0;
  last_bytes_.clear();
  const std::string target = path_of(current_);
  if (rolls_) disk_->make_folder(folder_of(target));
  keep_old_file(*disk_, target, "it is not from this journal", log_);
  context.store_position(rows, current_.encoded());
  file_ = disk_->append_to(target, 0);
  disk_->sync_folder(folder_of(target));
  write(current_.header);
}

std::string ResumedFile::last_bytes_of(const SavedOffset& saved) const {
  const std::size_t size = std::min<std::uint64_t>(saved.length, kCheckedBytes);
  return disk_->read(path_of(saved), saved.length - size, size);
}

bool ResumedFile::file_matches(const SavedOffset& saved) const {
  return saved.length == 0 || (disk_->size_of(path_of(saved)).value_or(0) >= saved.length &&
                               crc32_of(last_bytes_of(saved)) == saved.check);
}

std::unique_ptr<DiskFile> ResumedFile::cut_back(const SavedOffset& saved) const {
  const std::string path = path_of(saved);
  if (const std::uint64_t more = disk_->size_of(path).value_or(0) - saved.length; more != 0)
    log_.info(
        fmt::format("{} is cut back by {} to where it was last synced, and later rows are written again",
                    path, counted(more, "byte")));
  return disk_->append_to(path, saved.length);
}

void ResumedFile::append(std::string_view bytes) {
  if (bytes.empty()) return;
  file_->append(bytes);
  current_.length += bytes.size();
  last_bytes_ += last_of(bytes);
  last_bytes_.erase(0, last_bytes_.size() - last_of(last_bytes_).size());
}

void ResumedFile::write(std::string_view bytes) {
  if (!writer_) writer_ = compressing_writer(std::make_unique<Appender>(*this), choice_.compression);
  writer_->write(bytes);
}

std::string ResumedFile::commit() {
  if (writer_) {
    std::exchange(writer_, nullptr)->close();
    file_->sync();
    current_.check = crc32_of(last_bytes_);
  }
  return current_.encoded();
}

}  // namespace weir

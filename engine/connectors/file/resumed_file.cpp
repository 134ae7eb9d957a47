#include "connectors/file/resumed_file.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "connectors/file/row_count.hpp"
#include "formats/binary/binary_codec.hpp"
#include "journal/file_header.hpp"

namespace weir {
namespace {

constexpr std::string_view kKind = "WEIRSINK";
constexpr std::size_t kCheckedBytes = 256;

std::string_view last_of(std::string_view bytes) {
  return bytes.substr(bytes.size() - std::min(bytes.size(), kCheckedBytes));
}

}  // namespace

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

ResumedFile::ResumedFile(const Sink::Resumption& resumption, FileChoice choice, const std::string& key,
                         std::string header, Log& log)
    : disk_(resumption.disk),
      choice_(std::move(choice)),
      offset_path_(fmt::format("{}/{:016x}.sink", resumption.folder, Fingerprint().add(key).value())),
      log_(log),
      pin_(resumption.pin),
      current_{*resumption.now, 0, 0, std::move(header)} {
  const std::optional<SavedOffset> saved = read_offset_file();
  const bool is_known = saved && saved->position.run == resumption.now->run;
  if (is_known) current_.position.rows = std::min(saved->position.rows, resumption.now->rows);
  if (!is_known) {
    move_aside("it is not from this journal");
  } else if (!file_matches(*saved)) {
    move_aside("it is not as the daemon left it");
  } else if (const auto rows = resumption.check({choice_.path, saved->position.rows, rows_in_file(*saved)});
             !rows) {
    current_.position = *resumption.now;
    move_aside("it has rows that the journal has lost");
  } else {
    if (const std::uint64_t more = disk_.size_of(choice_.path).value_or(0) - saved->length; more != 0)
      log_.info(fmt::format("{} is cut back by {} to where it was last synced, and gets any later rows again",
                            choice_.path, counted(more, "byte")));
    file_ = disk_.append_to(choice_.path, saved->length);
    current_.position.rows = *rows;
    if (saved->length != 0 && saved->header == current_.header) {
      current_ = {current_.position, saved->length, saved->check, saved->header};
      pin_->rows = *rows;
      if (*rows != saved->position.rows) write_offset_file();
      return;
    }
    file_->sync();
    move_aside("the stream has other columns now");
  }
  last_bytes_.clear();
  write_offset_file();
  file_ = disk_.append_to(choice_.path, 0);
  disk_.sync_folder(folder_of(choice_.path));
  write(current_.header, 0);
}

std::optional<ResumedFile::SavedOffset> ResumedFile::read_offset_file() const {
  if (!disk_.size_of(offset_path_)) return std::nullopt;
  try {
    const journal::FileHeader file_header = journal::read_header(disk_, offset_path_, kKind);
    BinaryReader in(file_header.contents);
    return SavedOffset{{in.number(), in.number()}, in.number(), in.number(), std::string(in.text())};
  } catch (const journal::CorruptFile& error) {
    throw Error(
        fmt::format("{}\n  hint: remove it. {} is then moved aside, and a new one gets the rows from now "
                    "on; weir replay gives the earlier ones",
                    error.what(), choice_.path));
  }
}

void ResumedFile::write_offset_file() const {
  std::string contents;
  BinaryWriter out(contents);
  for (const std::uint64_t number :
       {current_.position.run, current_.position.rows, current_.length, current_.check})
    out.number(number);
  out.text(current_.header);
  replace_file(disk_, offset_path_, journal::encode_header(kKind, contents));
  pin_->rows = current_.position.rows;
}

bool ResumedFile::file_matches(const SavedOffset& saved) {
  if (saved.length == 0) return true;
  if (disk_.size_of(choice_.path).value_or(0) < saved.length) return false;
  const std::size_t size = std::min<std::uint64_t>(saved.length, kCheckedBytes);
  last_bytes_ = disk_.read(choice_.path, saved.length - size, size);
  return crc32_of(last_bytes_) == saved.check;
}

std::uint64_t ResumedFile::rows_in_file(const SavedOffset& saved) const {
  if (disk_.size_of(choice_.path).value_or(0) <= (choice_.is_gzip ? 0 : saved.header.size())) return 0;
  const std::uint64_t later_records = count_records(disk_, choice_, saved.length);
  const bool counts_header = saved.length == 0 && !saved.header.empty() && later_records != 0;
  return saved.position.rows + later_records - (counts_header ? 1 : 0);
}

void ResumedFile::move_aside(std::string_view why) const { keep_old_file(disk_, choice_.path, why, log_); }

void ResumedFile::start_at(StreamOffset position) {
  if (position.rows == current_.position.rows) return;
  current_.position = position;
  is_synced_ = false;
  sync();
}

void ResumedFile::append(std::string_view bytes) {
  if (bytes.empty()) return;
  file_->append(bytes);
  current_.length += bytes.size();
  last_bytes_ += last_of(bytes);
  last_bytes_.erase(0, last_bytes_.size() - last_of(last_bytes_).size());
}

void ResumedFile::write(std::string_view lines, std::size_t rows) {
  if (!writer_) {
    writer_ = std::make_unique<Appender>(*this);
    if (choice_.is_gzip) writer_ = gzip_writer(std::move(writer_));
  }
  is_synced_ = false;
  writer_->write(lines);
  current_.position.rows += rows;
}

void ResumedFile::sync() {
  if (std::exchange(is_synced_, true)) return;
  if (writer_) std::exchange(writer_, nullptr)->close();
  file_->sync();
  current_.check = crc32_of(last_bytes_);
  write_offset_file();
}

}  // namespace weir

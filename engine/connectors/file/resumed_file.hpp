// The output file of a journalled sink, which gets each row exactly once across restarts.
#pragma once

#include <memory>
#include <string>

#include "connectors/common/file_choice.hpp"

namespace weir {

/// Moves a sink's file aside unless it is empty, and logs why.
void keep_old_file(Disk& disk, const std::string& path, std::string_view why, Log& log);

/// An offset file beside the journal records how many rows the output file had, and its length, at the last
/// sync.
class ResumedFile {
 public:
  /// Truncates the file to the saved length. A file that cannot be appended to is moved aside, and a new one
  /// is begun. `key` identifies the sink within its project. Throws journal::CorruptFile, and truncates
  /// nothing, if the file has rows that the journal cannot produce again.
  ResumedFile(const Sink::Resumption& resumption, FileChoice choice, const std::string& key,
              std::string header, Log& log);

  std::uint64_t rows() const { return current_.position.rows; }
  void start_at(StreamOffset position);
  void write(std::string_view lines, std::size_t rows);
  void sync();

 private:
  struct SavedOffset {
    StreamOffset position;
    std::uint64_t length = 0;
    /// The CRC of the file's last bytes, by which the file is recognized after a restart.
    std::uint64_t check = 0;
    std::string header;
  };
  class Appender;

  std::optional<SavedOffset> read_offset_file() const;
  void write_offset_file() const;
  bool file_matches(const SavedOffset& saved);
  /// The number of the stream's last row that the file has.
  std::uint64_t rows_in_file(const SavedOffset& saved) const;
  void move_aside(std::string_view why) const;
  void append(std::string_view bytes);

  Disk& disk_;
  FileChoice choice_;
  std::string offset_path_;
  Log& log_;
  std::shared_ptr<journal::RetentionPin> pin_;
  SavedOffset current_;
  std::string last_bytes_;
  bool is_synced_ = true;
  std::unique_ptr<DiskFile> file_;
  /// Writes to `file_` until the next sync. For gzip, each writer makes one gzip member.
  std::unique_ptr<FileWriter> writer_;
};

}  // namespace weir

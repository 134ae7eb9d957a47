#pragma once

#include <memory>
#include <string>

#include "connectors/common/file_choice.hpp"

namespace weir {

/// Moves a sink's file aside unless it is empty, and logs why.
void keep_old_file(Disk& disk, const std::string& path, std::string_view why, Log& log);

/// The file of a sink under a journal. A note beside the journal says how many rows were in it, and how long
/// it was, when it was last synced.
class ResumedFile {
 public:
  /// Cuts the file back to that. A file that cannot be added to is moved aside, and a new one begun. `key`
  /// tells the project's sinks apart. Throws journal::Damage, and cuts nothing, if the file has rows that the
  /// journal cannot give again.
  ResumedFile(const Sink::Resumption& resumption, FileChoice choice, const std::string& key,
              std::string header, Log& log);

  std::uint64_t rows() const { return now_.position.rows; }
  void start_at(StreamOffset position);
  void write(std::string_view lines, std::size_t rows);
  void sync();

 private:
  struct Note {
    StreamOffset position;
    std::uint64_t length = 0;
    /// Of the last bytes, by which the file is known again.
    std::uint64_t check = 0;
    std::string header;
  };
  class Appender;

  std::optional<Note> read_note() const;
  void write_note() const;
  bool has_noted_bytes(const Note& saved);
  /// The number of the stream's last row that the file has.
  std::uint64_t rows_in_file(const Note& saved) const;
  void move_aside(std::string_view why) const;
  void append(std::string_view bytes);

  Disk& disk_;
  FileChoice choice_;
  std::string note_path_;
  Log& log_;
  std::shared_ptr<journal::RetentionPin> pin_;
  Note now_;
  std::string last_bytes_;
  bool is_synced_ = true;
  std::unique_ptr<DiskFile> file_;
  /// For gzip, one member.
  std::unique_ptr<FileWriter> writer_;
};

}  // namespace weir

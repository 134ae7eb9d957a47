// The output files of a journalled sink, which get each row exactly once across restarts.
#pragma once

#include "connectors/common/file_choice.hpp"
#include "connectors/file/rollover.hpp"
#include "connectors/file/row_count.hpp"

namespace weir {

/// The offset of a table's sink that has written its file.
constexpr std::string_view kExportedOffset = "exported";

/// The file that a link leads to, or else the path itself.
std::string link_target(const std::string& path);
/// Moves a sink's file aside unless it is empty, and logs why.
void keep_old_file(Disk& disk, const std::string& path, std::string_view why, Log& log);

/// Writes one file at a time. The sink's offset names that file, and has its length at the last commit, to
/// which a restart cuts it back. The offset names a file before that file is created.
class ResumedFile {
 public:
  /// `choice` has the sink's path, which may be a FilePattern.
  ResumedFile(const ConnectorRequest& request, FileChoice choice, std::string header);

  /// As in Sink.
  std::optional<std::uint64_t> inspect(const SinkPosition& position) const;
  /// Cuts back the files that `position` names, and continues the sink's own if it can. Returns that file's
  /// path, or nothing if `begin` must be called before the next write.
  std::optional<std::string> resume(const SinkPosition& position);
  /// Starts a file for the rows after the first `rows`, once any earlier file is committed. An existing file
  /// is moved aside.
  void begin(const std::string& path, ConnectorContext& context, std::uint64_t rows);
  void write(std::string_view bytes);
  std::string commit();

  /// Whether the file under the path is as long as what has been written.
  bool has_own_length() const { return disk_->size_of(path_of(current_)) == current_.length; }
  /// The hour that a rolling sink has reached, which is stored in the offset.
  Rollover::Hour& hour() { return current_.hour; }

 private:
  struct SavedOffset {
    static std::optional<SavedOffset> decode(std::string_view bytes);
    std::string encoded() const;

    std::uint64_t length = 0;
    /// The CRC of the file's last bytes, by which the file is recognized after a restart.
    std::uint64_t check = 0;
    std::string header = {};
    /// The file's name in the config. It is empty until a rolling sink has begun a file.
    std::string name = {};
    RecordEnds record_ends = RecordEnds::Unknown;
    Rollover::Hour hour = {};
  };
  /// What a position says of the sink's own file, and of the file of the sink that it replaces.
  struct SavedFiles {
    std::optional<SavedOffset> own;
    std::optional<SavedOffset> replaced;
  };
  class Appender;

  SavedFiles files_in(const SinkPosition& position) const;
  std::string path_of(const SavedOffset& saved) const;
  std::string last_bytes_of(const SavedOffset& saved) const;
  bool file_matches(const SavedOffset& saved) const;
  std::unique_ptr<DiskFile> cut_back(const SavedOffset& saved) const;
  void append(std::string_view bytes);

  std::shared_ptr<Disk> disk_;
  Settings settings_;
  std::string folder_;
  FileChoice choice_;
  bool rolls_;
  Log& log_;

  SavedOffset current_;
  std::string last_bytes_;
  std::unique_ptr<DiskFile> file_;
  /// Writes to `file_` until the next commit. Each writer makes one gzip member or zstd frame.
  std::unique_ptr<FileWriter> writer_;
};

}  // namespace weir

// Finds where each file of a journalled source resumes, by comparing it with the files that were read before.
#pragma once

#include <map>
#include <set>

#include "connectors/common/file_choice.hpp"
#include "connectors/file/file_offsets.hpp"

namespace weir {

/// Finding a file costs one pass over its bytes, however many files are known.
class KnownFiles {
 public:
  explicit KnownFiles(const ConnectorRequest& request, bool is_sorted = false);

  /// Takes what the journal has recorded. Call it once.
  void load(const Offsets& offsets);
  /// What is recorded under the file's own name.
  FileOffset recorded(const std::string& path) const;
  /// Whether the file was read whole, and has not been touched since.
  bool is_finished(const std::string& path) const;
  /// Whether the file's contents start with the bytes that `read` describes.
  bool starts_with(const std::string& path, const FileFingerprint& read) const;

  /// Returns a tracker that resumes after the rows that were taken from the file, under any name. Throws an
  /// Error if one of those rows has been edited.
  FileOffsetTracker resume(const FileChoice& file);
  FileOffsetTracker tracker(const std::string& path, FileOffset known = {}) const {
    return {name_of(path), std::move(known)};
  }

 private:
  using Record = std::map<std::string, FileOffset>::value_type;
  class Scan;
  struct Match {
    const Record* record = nullptr;
    /// The start of the last line that was taken, if that line has grown since.
    std::optional<std::string> grown_line = {};
  };

  std::string name_of(const std::string& path) const { return name_in_config(path, settings_, folder_); }
  /// Returns the record with the most rows that fits the scanned file. Those in `own` are preferred.
  Match best_match(Scan& scan, const std::vector<const Record*>& own);
  /// Returns a record of these bytes whose file is no longer under its name, or null.
  const Record* find_moved(const FileFingerprint& read);

  Settings settings_;
  std::string folder_;
  FileSystem& files_;
  Log& log_;
  bool is_sorted_;
  /// Whether the input is a table, where duplicate rows do no harm.
  bool is_table_;

  /// By the files' names in the config.
  std::map<std::string, FileOffset> records_;
  bool has_packed_records_ = false;
  /// The sizes of the fingerprints: those below kHeadSize, and the others by the checksum of their head.
  std::set<std::uint64_t> small_sizes_;
  std::map<std::uint32_t, std::set<std::uint64_t>> large_sizes_;
  /// By size and checksum, the records that are not known to be of a file that is still in its place.
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::vector<const Record*>> maybe_moved_;
};

}  // namespace weir

// Finds where a journalled file source resumes after a restart. Files are recognized by checksums of their
// bytes, so a renamed or edited file is detected.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/common/file_choice.hpp"
#include "connectors/common/text_settings.hpp"

namespace weir {

/// Tracks the reading of one file, and adds the control messages from which the journal records its offset.
class FileOffsetTracker {
 public:
  /// How much of the file has been read.
  enum class Extent { Partial, Whole };

  /// `known` says how many of the file's first rows the journal already has, which are dropped as duplicates.
  FileOffsetTracker(std::string name, Source::Resumption::File known)
      : name_(std::move(name)), known_(std::move(known)) {}

  /// Returns a reader that fingerprints the bytes that pass through it. It must not outlive this tracker.
  std::unique_ptr<FileReader> watch(std::shared_ptr<FileReader> file);
  /// Adds the control messages to a batch. Call it after each batch has been filled.
  void annotate(Batch& batch, Extent extent);

 private:
  class FingerprintingReader;

  std::string name_;
  Source::Resumption::File known_;
  FileFingerprint read_;
  bool has_begun_ = false;
};

/// Makes the trackers for one source's files, by comparing the files with what the journal recorded.
class FileOffsets {
 public:
  FileOffsets(const ConnectorRequest& request, RowOrder order);

  /// Returns a tracker that resumes where the file was last read, or nothing for a file that was read whole
  /// and has not changed since. Throws an Error if the part that was already read has been edited.
  std::optional<FileOffsetTracker> tracker_for(const std::string& path,
                                               const Source::Resumption& earlier) const;
  FileOffsetTracker tracker_from_start(const std::string& path) const { return {name_of(path), {}}; }

 private:
  std::string name_of(const std::string& path) const { return name_in_config(path, settings_, folder_); }
  FileFingerprint prefix_fingerprint(const std::string& path, std::uint64_t size) const;
  bool starts_with(const std::string& path, const FileFingerprint& read) const;
  /// Returns the journal's record of this file under an earlier name, or null.
  const Source::Resumption::File* find_renamed(const std::string& path,
                                               const Source::Resumption& earlier) const;

  Settings settings_;
  std::string folder_;
  FileSystem& files_;
  Log& log_;
  bool is_sorted_;
};

}  // namespace weir

// Where a source under a journal goes on in its files. They are known by their bytes.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/common/file_choice.hpp"
#include "connectors/common/text_settings.hpp"

namespace weir {

/// Follows the reading of one file, and puts notices round its rows.
class FileOffsetTracker {
 public:
  /// How much of the file has been read.
  enum class Extent { Partial, Whole };

  /// `known` has the rows that are repeats.
  FileOffsetTracker(std::string name, Source::Resumption::File known)
      : name_(std::move(name)), known_(std::move(known)) {}

  /// The file is to be read through the result, which must not outlive this.
  std::unique_ptr<FileReader> watch(std::shared_ptr<FileReader> file);
  /// After each batch has been filled, with whether that was all of the file.
  void annotate(Batch& batch, Extent extent);

 private:
  class Watched;

  std::string name_;
  Source::Resumption::File known_;
  FileFingerprint read_;
  bool has_begun_ = false;
};

/// Finds the bookmarks of one source.
class FileOffsets {
 public:
  FileOffsets(const ConnectorRequest& request, RowOrder order);

  /// Nothing for a file that was read whole and is untouched. Throws an Error for one that has been edited.
  std::optional<FileOffsetTracker> in(const std::string& path, const Source::Resumption& earlier) const;
  FileOffsetTracker at_start_of(const std::string& path) const { return {name_of(path), {}}; }

 private:
  std::string name_of(const std::string& path) const { return name_in_config(path, settings_, folder_); }
  FileFingerprint start_of(const std::string& path, std::uint64_t size) const;
  bool starts_with(const std::string& path, const FileFingerprint& read) const;
  const Source::Resumption::File* before_renaming(const std::string& path,
                                                  const Source::Resumption& earlier) const;

  Settings settings_;
  std::string folder_;
  FileSystem& files_;
  Log& log_;
  bool is_sorted_;
};

}  // namespace weir

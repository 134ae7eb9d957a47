// File names with fields for a time, such as `bars/{date}.csv`, and the guard against writing a file twice.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/io/file.hpp"

namespace weir {

/// A path with the fields {date}, {year}, {month}, {day} or {hour}. Any other braces are plain text.
class FilePattern {
 public:
  explicit FilePattern(std::string path);

  bool has_fields() const { return !fields_.empty(); }
  /// The field without which names would come round again, such as "{month}" for `{year}-{day}`. Else empty.
  std::string_view missing_field() const;
  /// The deepest folder that has no field.
  std::string fixed_folder() const;

  /// The path for an hour, which is counted from 1970. Without an hour, each digit of the fields is 0.
  std::string path_at(std::optional<std::int64_t> hour) const;
  /// Whether both patterns can give the same path.
  bool overlaps(const FilePattern& other) const;
  std::vector<std::string> existing_files() const;

 private:
  enum class Unit { Year, Month, Day, Hour };

  /// The path, with a zero byte in place of each digit of a field.
  std::string shape_;
  /// The unit of each field, by where it starts in `shape_`. A {date} counts as three fields.
  std::map<std::size_t, Unit> fields_;
};

/// The files that something uses, under any of their names. A path that is written may be a FilePattern.
class FileUses {
 public:
  explicit FileUses(FileSystem& files) : files_(files) {}

  /// `purpose` must outlive this object.
  void add(const std::string& path, FileSystem::Use use, std::string_view purpose);
  /// Returns the purpose of a file that writing to `path` could overwrite, if there is one.
  std::optional<std::string_view> overwritten_by(const std::string& path) const;

 private:
  std::vector<std::string> identities_of(const std::string& path, FileSystem::Use use) const;

  FileSystem& files_;
  std::map<std::string, std::string_view> purposes_;
};

}  // namespace weir

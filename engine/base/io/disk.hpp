// All that must outlast a crash goes through this interface. Every failure throws an Error that names the
// file and the cause.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

class DiskFile {
 public:
  virtual ~DiskFile() = default;

  /// A power cut may lose any of what is appended, until `sync` has returned.
  virtual void append(std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t length) = 0;
  virtual void sync() = 0;
};

/// Any thread may call it. A name that is made, changed or removed outlasts a power cut once its folder is
/// synced.
class Disk {
 public:
  virtual ~Disk() = default;

  /// With those above it, and synced.
  virtual void make_folder(const std::string& path) = 0;
  /// Takes away the group's and others' access, if this user owns the folder.
  virtual void make_private(const std::string& folder) = 0;
  /// In order. There are none in a folder that is not there.
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  virtual void sync_folder(const std::string& folder) = 0;
  /// Null if another process has it. It is held for as long as the result lives.
  virtual std::shared_ptr<void> lock(const std::string& folder) = 0;

  /// Nothing if it is not there.
  virtual std::optional<std::uint64_t> size_of(const std::string& path) = 0;
  /// Gives less at the end of the file.
  virtual std::string read(const std::string& path, std::uint64_t offset, std::size_t size) = 0;
  /// Makes the file if need be, and cuts it to that length.
  virtual std::unique_ptr<DiskFile> append_to(const std::string& path, std::uint64_t length) = 0;
  /// Writes over bytes that the file has, and syncs it.
  virtual void overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& path) = 0;
};

std::shared_ptr<Disk> local_disk();

constexpr std::string_view kUnfinishedEnding = ".new";

/// Whatever happens, the file then has its old contents or all the new ones.
void replace_file(Disk& disk, const std::string& path, const std::function<void(DiskFile&)>& write);
void replace_file(Disk& disk, const std::string& path, std::string_view contents);

/// Renames a file to the first free name of `PATH.1`, `PATH.2` and so on, and gives that.
std::string move_aside(Disk& disk, const std::string& path);

std::string folder_of(const std::string& path);

}  // namespace weir

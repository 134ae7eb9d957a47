// Durable storage. All that must survive a crash goes through this interface, so tests can simulate crashes.
// Every failure throws an Error that names the file and the cause.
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

/// Thread-safe. Creating, renaming or removing a file survives a power cut only once its folder is synced.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Creates the folder and any missing parents, and syncs them.
  virtual void make_folder(const std::string& path) = 0;
  /// Takes away the group's and others' access, if this user owns the folder.
  virtual void make_private(const std::string& folder) = 0;
  /// The names of the folder's entries, sorted. Empty if the folder does not exist.
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;
  virtual void sync_folder(const std::string& folder) = 0;
  /// Locks the folder for as long as the result lives. Returns null if another process holds the lock.
  virtual std::shared_ptr<void> lock(const std::string& folder) = 0;

  /// Returns nullopt if the file does not exist.
  virtual std::optional<std::uint64_t> size_of(const std::string& path) = 0;
  /// Returns fewer than `size` bytes at the end of the file.
  virtual std::string read(const std::string& path, std::uint64_t offset, std::size_t size) = 0;
  /// Opens the file for appending. Creates it if it is missing, and truncates it to `length`.
  virtual std::unique_ptr<DiskFile> append_to(const std::string& path, std::uint64_t length) = 0;
  /// Overwrites existing bytes of the file, and syncs it.
  virtual void overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& path) = 0;
};

std::shared_ptr<Disk> local_disk();

constexpr std::string_view kTemporarySuffix = ".new";

/// Replaces a file atomically: even after a crash, it has either its old contents or all the new ones.
void replace_file(Disk& disk, const std::string& path, const std::function<void(DiskFile&)>& write);
void replace_file(Disk& disk, const std::string& path, std::string_view contents);

/// Renames a file to the first free name of `PATH.1`, `PATH.2` and so on, and returns that name.
std::string move_aside(Disk& disk, const std::string& path);

std::string folder_of(const std::string& path);

}  // namespace weir

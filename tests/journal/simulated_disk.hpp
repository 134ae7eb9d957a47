// A disk in memory that knows what has been synced, and injects a fault at a chosen step.
#pragma once

#include <map>
#include <mutex>
#include <random>
#include <set>

#include "base/io/disk.hpp"

namespace weir::testing {

/// Like any Disk it serves several threads: a reader catches up while a checkpoint is written. The methods
/// that Disk lacks are for times when no other thread runs.
class SimulatedDisk final : public Disk {
 public:
  enum class Fault {
    /// The process is killed, and the system keeps all that it wrote.
    Kill,
    /// What was not synced is kept, dropped or torn.
    PowerCut,
    /// The process keeps running, but can append no more bytes.
    Full,
    /// Like Kill. If the fault comes at a sync, that sync has failed, and as in Linux no later sync stores
    /// its bytes unless they are written again.
    FailedSync,
  };

  explicit SimulatedDisk(std::uint64_t seed) : random_(seed) {}

  /// Injects `fault` after that many more steps. Every change and every sync is a step, and the fault comes
  /// in the middle of one.
  void fail_after(std::uint64_t steps, Fault fault);
  std::uint64_t steps() const { return steps_; }
  bool has_failed() const { return has_failed_; }
  bool has_crashed() const { return has_failed_ && fault_ != Fault::Full; }
  /// Call this once the process is gone. It applies the data loss of a power cut, if that was the fault, and
  /// makes the disk work again.
  void restart();
  void cut_power();

  /// Returns a file's bytes as a reader would find them now. The file is created if it does not exist.
  std::string& bytes_of(const std::string& path);
  std::map<std::string, std::string> contents() const;

  void make_folder(const std::string& path) override;
  void make_private(const std::string& /*folder*/) override {}
  std::vector<std::string> names_in(const std::string& folder) override;
  void sync_folder(const std::string& folder) override;
  std::shared_ptr<void> lock(const std::string& /*folder*/) override { return std::make_shared<int>(); }
  std::optional<std::uint64_t> size_of(const std::string& path) override;
  std::string read(const std::string& path, std::uint64_t offset, std::size_t size) override;
  std::unique_ptr<DiskFile> append_to(const std::string& path, std::uint64_t length) override;
  void overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;

 private:
  struct File {
    std::string bytes;
    std::string synced;
    /// The offsets of the bytes whose sync has failed.
    std::set<std::size_t> forgotten = {};
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;
  class OpenFile;

  /// Counts a step, and returns whether the fault comes now.
  bool step();
  void step_or_crash();
  void sync(File& file);
  void change_names(const Names& changes);
  std::string after_power_cut(const File& file);

  std::recursive_mutex mutex_;
  std::mt19937_64 random_;
  std::uint64_t steps_ = 0;
  std::optional<std::uint64_t> failing_step_;
  Fault fault_ = Fault::Kill;
  bool has_failed_ = false;
  std::set<std::string> folders_;
  Names names_;
  Names synced_names_;
  /// The changes of names whose folder has not been synced. Each survives a power cut whole or not at all. A
  /// null file stands for a name that is removed.
  std::vector<Names> unsynced_changes_;
};

}  // namespace weir::testing

#include "journal/simulated_disk.hpp"

#include <algorithm>
#include <utility>

#include <weir/error.hpp>

namespace weir::testing {
namespace {

template <class Names>
void apply_to(Names& names, const Names& changes) {
  for (const auto& [path, file] : changes) {
    names.erase(path);
    if (file) names[path] = file;
  }
}

}  // namespace

class SimulatedDisk::OpenFile final : public DiskFile {
 public:
  OpenFile(SimulatedDisk& disk, std::shared_ptr<File> file) : disk_(disk), file_(std::move(file)) {}

  void append(std::string_view bytes) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (disk_.step()) file_->bytes += bytes.substr(0, disk_.random_() % (bytes.size() + 1));
    if (disk_.has_failed_) throw Error("cannot write: the disk has failed");
    file_->bytes += bytes;
  }

  void truncate(std::uint64_t length) override {
    const std::scoped_lock lock(disk_.mutex_);
    disk_.step_or_crash();
    file_->bytes.resize(length);
    file_->forgotten.erase(file_->forgotten.lower_bound(length), file_->forgotten.end());
  }

  void sync() override {
    const std::scoped_lock lock(disk_.mutex_);
    disk_.sync(*file_);
  }

 private:
  SimulatedDisk& disk_;
  std::shared_ptr<File> file_;
};

void SimulatedDisk::fail_after(std::uint64_t steps, Fault fault) {
  failing_step_ = steps_ + steps;
  fault_ = fault;
}

bool SimulatedDisk::step() {
  if (steps_++ != failing_step_) return false;
  return has_failed_ = true;
}

void SimulatedDisk::step_or_crash() {
  step();
  if (has_crashed()) throw Error("the process is gone");
}

void SimulatedDisk::sync(File& file) {
  if (step() && fault_ == Fault::FailedSync) {
    for (std::size_t at = std::ranges::mismatch(file.bytes, file.synced).in1 - file.bytes.begin();
         at < file.bytes.size(); ++at)
      file.forgotten.insert(at);
  }
  if (has_crashed()) throw Error("the process is gone");
  file.synced = file.bytes;
  for (const std::size_t at : file.forgotten) file.synced[at] = '\0';
}

std::string SimulatedDisk::after_power_cut(const File& file) {
  const std::size_t safe = std::ranges::mismatch(file.bytes, file.synced).in1 - file.bytes.begin();
  const auto offset_from = [&](std::size_t min_offset) {
    return min_offset + random_() % (file.bytes.size() - min_offset + 1);
  };
  std::string bytes = file.bytes;
  if (!file.forgotten.empty()) return file.synced;
  switch (random_() % 5) {
    case 0: return file.synced;
    case 1: return bytes;
    case 2: return bytes.substr(0, offset_from(safe));
    default:
      // Blocks reach the disk in any order.
      const bool is_zeros = random_() % 2 == 0;
      for (std::size_t at = offset_from(safe), end = offset_from(at); at < end; ++at)
        bytes[at] = is_zeros ? '\0' : static_cast<char>(random_());
      return bytes;
  }
}

void SimulatedDisk::cut_power() {
  for (const Names& changes : std::exchange(unsynced_changes_, {})) {
    if (random_() % 2 == 0) apply_to(synced_names_, changes);
  }
  for (auto& [path, file] : synced_names_) {
    const std::string bytes = after_power_cut(*file);
    file = std::make_shared<File>(File{bytes, bytes});
  }
  names_ = synced_names_;
}

void SimulatedDisk::restart() {
  if (has_failed_ && fault_ == Fault::PowerCut) cut_power();
  has_failed_ = false;
  failing_step_.reset();
}

void SimulatedDisk::change_names(const Names& changes) {
  apply_to(names_, changes);
  unsynced_changes_.push_back(changes);
}

std::string& SimulatedDisk::bytes_of(const std::string& path) {
  if (!names_.contains(path)) change_names({{path, std::make_shared<File>()}});
  return names_.at(path)->bytes;
}

std::map<std::string, std::string> SimulatedDisk::contents() const {
  std::map<std::string, std::string> all;
  for (const auto& [path, file] : names_) all[path] = file->bytes;
  return all;
}

void SimulatedDisk::make_folder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  step_or_crash();
  folders_.insert(path);
}

std::vector<std::string> SimulatedDisk::names_in(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> paths = folders_;
  for (const auto& [path, file] : names_) paths.insert(path);
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    if (folder_of(path) == folder) names.push_back(path.substr(folder.size() + 1));
  }
  return names;
}

void SimulatedDisk::sync_folder(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  step_or_crash();
  std::erase_if(unsynced_changes_, [&](const Names& changes) {
    const bool is_here = folder_of(changes.begin()->first) == folder;
    if (is_here) apply_to(synced_names_, changes);
    return is_here;
  });
}

std::optional<std::uint64_t> SimulatedDisk::size_of(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return names_.contains(path) ? std::optional(names_.at(path)->bytes.size()) : std::nullopt;
}

std::string SimulatedDisk::read(const std::string& path, std::uint64_t offset, std::size_t size) {
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(path)) throw Error("there is no file " + path);
  const std::string& bytes = names_.at(path)->bytes;
  return bytes.substr(std::min<std::size_t>(offset, bytes.size()), size);
}

std::unique_ptr<DiskFile> SimulatedDisk::append_to(const std::string& path, std::uint64_t length) {
  const std::scoped_lock lock(mutex_);
  if (has_crashed()) throw Error("the process is gone");
  bytes_of(path);
  auto file = std::make_unique<OpenFile>(*this, names_.at(path));
  file->truncate(length);
  return file;
}

void SimulatedDisk::overwrite(const std::string& path, std::uint64_t offset, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  step_or_crash();
  File& file = *names_.at(path);
  file.bytes.replace(offset, bytes.size(), bytes);
  file.forgotten.erase(file.forgotten.lower_bound(offset), file.forgotten.lower_bound(offset + bytes.size()));
  sync(file);
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  step_or_crash();
  change_names({{from, nullptr}, {to, names_.at(from)}});
}

void SimulatedDisk::remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  step_or_crash();
  change_names({{path, nullptr}});
}

}  // namespace weir::testing

#include "base/io/file_pattern.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include <fmt/core.h>

#include "base/io/disk.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

/// In the order of FilePattern::Unit.
constexpr std::array<std::string_view, 4> kFieldNames{"{year}", "{month}", "{day}", "{hour}"};

bool shapes_overlap(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](char a, char b) {
    return a == b || (a == 0 && is_digit(b)) || (b == 0 && is_digit(a));
  });
}

void add_files_of_shape(const std::string& shape, std::vector<std::string>& found) {
  std::error_code absent;
  const std::size_t digit = shape.find('\0');
  if (digit == std::string::npos) {
    if (std::filesystem::exists(shape, absent)) found.push_back(shape);
    return;
  }
  const std::string folder = shape.substr(0, shape.rfind('/', digit) + 1);
  const std::size_t end = std::min(shape.find('/', digit), shape.size());
  for (const auto& entry : std::filesystem::directory_iterator(folder + ".", absent)) {
    const std::string path = folder + entry.path().filename().string();
    if (shapes_overlap(path, shape.substr(0, end))) add_files_of_shape(path + shape.substr(end), found);
  }
}

}  // namespace

FilePattern::FilePattern(std::string path) : shape_(std::move(path)) {
  constexpr std::string_view kDate = "{date}";
  for (std::size_t at = 0; (at = shape_.find('{', at)) != std::string::npos; ++at) {
    if (shape_.compare(at, kDate.size(), kDate) == 0)
      shape_.replace(at, kDate.size(), "{year}-{month}-{day}");
    for (const Unit unit : {Unit::Year, Unit::Month, Unit::Day, Unit::Hour}) {
      const std::string_view name = kFieldNames.at(static_cast<std::size_t>(unit));
      if (shape_.compare(at, name.size(), name) != 0) continue;
      shape_.replace(at, name.size(), unit == Unit::Year ? 4 : 2, '\0');
      fields_[at] = unit;
    }
  }
}

std::string_view FilePattern::missing_field() const {
  std::array<bool, kFieldNames.size()> has{};
  for (const auto& [at, unit] : fields_) has.at(static_cast<std::size_t>(unit)) = true;
  for (std::size_t unit = has.size() - 1; unit > 0; --unit) {
    if (has.at(unit) && !has.at(unit - 1)) return kFieldNames.at(unit - 1);
  }
  return {};
}

std::string FilePattern::fixed_folder() const { return folder_of(shape_.substr(0, shape_.find('\0'))); }

std::string FilePattern::path_at(std::optional<std::int64_t> hour) const {
  std::array<std::int64_t, kFieldNames.size()> values{};
  if (hour) {
    const std::chrono::sys_time<std::chrono::hours> time{std::chrono::hours(*hour)};
    const auto day = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date(day);
    values = {static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
              static_cast<unsigned>(date.day()), (time - day).count()};
  }
  std::string path = shape_;
  for (const auto& [at, unit] : fields_) {
    const std::size_t digits = unit == Unit::Year ? 4 : 2;
    path.replace(at, digits, fmt::format("{:0{}}", values.at(static_cast<std::size_t>(unit)), digits));
  }
  return path;
}

bool FilePattern::overlaps(const FilePattern& other) const { return shapes_overlap(shape_, other.shape_); }

std::vector<std::string> FilePattern::existing_files() const {
  std::vector<std::string> found;
  add_files_of_shape(shape_, found);
  return found;
}

std::vector<std::string> FileUses::identities_of(const std::string& path, FileSystem::Use use) const {
  std::vector<std::string> paths;
  if (const FilePattern pattern(path); use == FileSystem::Use::Write && pattern.has_fields())
    paths = pattern.existing_files();
  paths.push_back(path);
  std::vector<std::string> identities;
  for (const std::string& each : paths) {
    if (auto identity = files_.identity(each, use)) identities.push_back(std::move(*identity));
  }
  return identities;
}

void FileUses::add(const std::string& path, FileSystem::Use use, std::string_view purpose) {
  for (const std::string& identity : identities_of(path, use)) purposes_.emplace(identity, purpose);
}

std::optional<std::string_view> FileUses::overwritten_by(const std::string& path) const {
  const std::vector<std::string> identities = identities_of(path, FileSystem::Use::Write);
  if (identities.empty()) return std::nullopt;
  for (const std::string& identity : identities) {
    if (purposes_.contains(identity)) return purposes_.at(identity);
  }
  // The identity of a pattern, as of any file that does not exist yet, is its real path.
  const FilePattern pattern(identities.back());
  for (const auto& [identity, purpose] : purposes_) {
    if (pattern.overlaps(FilePattern(identity))) return purpose;
  }
  return std::nullopt;
}

}  // namespace weir

#include "cli/configured_log.hpp"

#include <algorithm>
#include <array>

#include "base/time/clocks.hpp"
#include "formats/json/json_row.hpp"
#include "formats/utf8.hpp"

namespace weir::cli {
namespace {

constexpr std::array<std::string_view, 4> kLevels{"debug", "info", "warning", "error"};

std::string json_line(std::string_view level, std::string_view message) {
  static const RowLayout layout(
      {{"time", Type::Timestamp}, {"level", Type::String}, {"message", Type::String}});
  const std::vector<Value> values{wall_time(), std::string(level), as_utf8(message)};
  std::vector<std::byte> row(layout.size());
  layout.write(row.data(), values);
  return json_row(layout, row.data());
}

}  // namespace

void ConfiguredLog::write(Level level, std::string_view message) {
  Level severity = level;
  if (level == Level::Diagnostic)
    severity = message.find("error: ") == std::string_view::npos ? Level::Warning : Level::Error;
  const auto* const name = kLevels.begin() + static_cast<int>(severity);
  if (name < std::ranges::find(kLevels, min_level)) return;
  format == "json" ? out_->diagnostic(json_line(*name, message)) : out_->write(level, message);
}

}  // namespace weir::cli

// The fuzz target for the text of single values: what Weir reads, it must write and read back the same.
#include "formats/value/java_time_pattern.hpp"
#include "formats/value/value_text.hpp"
#include "formats/value_reader.hpp"
#include "fuzz/targets.hpp"
#include "weir/error.hpp"

namespace weir::fuzz {
namespace {

/// Reads `text` as a value of the column, and returns the value as Weir writes it. Returns nothing for NULL
/// or an unreadable text.
std::optional<std::string> read(std::string_view text, const Column& column, const RowLayout& layout,
                                const TextOptions& options) {
  ColumnFaults faults;
  Arena arena;
  std::vector<std::byte> row(layout.size());
  ValueReader(faults, options, DecimalPoints::Trusted).read_text(text, column, row.data(), arena);
  if (!faults.empty() || column.place.is_null(row.data())) return std::nullopt;
  std::string written;
  append_column(written, column, row.data());
  return written;
}

void check(std::string_view text, const RowLayout& layout, const TextOptions& options) {
  for (const Column& column : layout.columns()) {
    if (const auto written = read(text, column, layout, options))
      require(read(*written, column, layout, {}) == written,
              "what is read is written, and read back the same");
  }
}

}  // namespace

// The input is a value, and perhaps a second line with a time format or a time pattern for it.
void values(std::string_view bytes) {
  static const RowLayout layout(Schema{{"a", Type::Bool},
                                       {"b", Type::Int},
                                       {"c", Type::Long},
                                       {"d", Type::Double},
                                       {"e", Type::decimal(9, 3)},
                                       {"f", Type::decimal(38, 10)},
                                       {"g", Type::Timestamp},
                                       {"h", Type::Interval},
                                       {"i", Type::Blob}});
  static const RowLayout times(Schema{{"t", Type::Timestamp}});
  static const TimeZone zone("America/Sao_Paulo");
  const std::string_view text = bytes.substr(0, bytes.find('\n'));
  check(text, layout, {});
  check(text, layout, {.decimal = ',', .timezone = zone, .repeated_hour = RepeatedHour::InOrder});
  if (text.size() == bytes.size()) return;

  const std::string format(bytes.substr(text.size() + 1));
  if (!time_pattern_fault(format)) parse_time_by_pattern(text, format);
  try {
    check(text, times, {.time_format = format, .timezone = zone});
  } catch (const Error& error) {
    require(!format.empty() && *error.what() != '\0', "only a format is refused, and with a reason");
  }
}

}  // namespace weir::fuzz

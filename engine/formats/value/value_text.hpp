// Values as they stand in files, configs and on the command line. A parser takes text with no spaces
// around it, and gives nothing unless all of it is a value that the type holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time/nanos.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// true, t, yes, y, 1 and their opposites, in any letter case.
std::optional<bool> parse_bool(std::string_view text);
std::optional<std::int64_t> parse_long(std::string_view text);
std::optional<double> parse_double(std::string_view text);

/// An ISO 8601 date, or a date and time with any offset; with none it is UTC.
std::optional<Nanos> parse_iso_time(std::string_view text);
/// The same, or a number of seconds, ms, µs or ns since 1970, told apart by its size.
std::optional<Nanos> parse_timestamp(std::string_view text);

/// The length of a unit from nanoseconds to weeks: singular, plural or short (ms, s, min, h), in any case.
std::optional<Nanos> interval_unit(std::string_view word);
/// Seconds ("1.5"), amounts with units ("50ms", "1 hour 30 minutes") or a clock's reading ("01:30:00"),
/// which may follow amounts and then has a sign of its own ("-2 days -01:00:00").
std::optional<Nanos> parse_interval(std::string_view text);

/// Any type, as a file has it, within the field's constraints. A tuple or a list is JSON.
std::optional<Value> parse_value(std::string_view text, const Field& field);
inline std::optional<Value> parse_value(std::string_view text, const Type& type) {
  return parse_value(text, Field{"", type});
}

void append_double(std::string& out, double value);
void append_timestamp(std::string& out, Nanos time);
void append_interval(std::string& out, Nanos interval);

/// A value that is not NULL, with no quoting.
void append_column(std::string& out, const Column& column, RowRef row);

std::string timestamp_text(Nanos time);
/// For people, in the largest unit that is exact: "90 seconds".
std::string interval_in_words(Nanos interval);

}  // namespace weir

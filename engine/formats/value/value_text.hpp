// The strict text form of values, as in files, configs and on the command line. Each parser takes trimmed
// text, and returns nothing unless all of it is a value that the type can hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time/nanos.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Accepts true, t, yes, y, 1 and their opposites, in any letter case.
std::optional<bool> parse_bool(std::string_view text);
std::optional<std::int64_t> parse_long(std::string_view text);
std::optional<double> parse_double(std::string_view text);

/// Parses an ISO 8601 date, or a date and time. A time with no offset is UTC.
std::optional<Nanos> parse_iso_time(std::string_view text);
/// Parses ISO 8601, or a number of seconds, ms, µs or ns since 1970, whose unit is inferred from its size.
std::optional<Nanos> parse_timestamp(std::string_view text);

/// The length of a unit from nanoseconds to weeks: singular, plural or short (ms, s, min, h), in any case.
std::optional<Nanos> interval_unit(std::string_view word);
/// Parses seconds ("1.5"), amounts with units ("50ms", "1 hour 30 minutes") or the clock form ("01:30:00").
/// The clock form may follow amounts, and then has a sign of its own ("-2 days -01:00:00").
std::optional<Nanos> parse_interval(std::string_view text);

/// Parses a value of any type, and checks the field's constraints. A tuple or a list is written as JSON.
std::optional<Value> parse_value(std::string_view text, const Field& field);
inline std::optional<Value> parse_value(std::string_view text, const Type& type) {
  return parse_value(text, Field{"", type});
}

/// How many decimals of a second, from 0 to 9, every timestamp is cut or padded to. If it is not set, each
/// gets 0, 3, 6 or 9, as it needs.
using TimePrecision = std::optional<int>;

void append_double(std::string& out, double value);
void append_timestamp(std::string& out, Nanos time, TimePrecision precision = {});
void append_interval(std::string& out, Nanos interval);

/// Writes a column's value, which must not be NULL, with no quoting.
void append_column(std::string& out, const Column& column, RowRef row, TimePrecision precision = {});

std::string timestamp_text(Nanos time);
/// Formats an interval for people, in the largest unit that is exact: "90 seconds".
std::string interval_in_words(Nanos interval);

}  // namespace weir

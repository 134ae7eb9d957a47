#include "formats/value_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/json/json_keys.hpp"
#include "formats/lenient/null_words.hpp"
#include "formats/utf8.hpp"
#include "formats/value/base64.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/java_time_pattern.hpp"
#include "formats/value/value_text.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

template <class Integer>
std::optional<Integer> narrowed(const auto& value) {
  if (!value || *value != static_cast<Integer>(*value)) return std::nullopt;
  return static_cast<Integer>(*value);
}

// Also accepts whole numbers that are written like `12.0` or `1e3`.
std::optional<Int128> parse_whole_number(std::string_view text) {
  const auto number = DecimalText::parse(text);
  return number ? number->units(Type::decimal(kMaxDecimalDigits, 0)) : std::nullopt;
}

template <class T>
bool store(const std::optional<T>& value, Place place, std::byte* row) {
  if (value) place.store(row, *value);
  return value.has_value();
}

bool store(const std::optional<std::string_view>& bytes, Place place, std::byte* row) {
  if (bytes) place.store(row, Text::of(*bytes));
  return bytes.has_value();
}

// Whether the text looks like a date in an unknown format, rather than a typo in a known one.
bool may_need_format(std::string_view text) {
  return std::ranges::count_if(text, is_digit) >= 4 && text.find('-') != 4 && !parse_double(text);
}

}  // namespace

ValueReader::ValueReader(ColumnFaults& faults)
    : ValueReader(faults, {.decimal = '.'}, DecimalPoints::Trusted) {
  is_strict_ = true;
}

ValueReader::ValueReader(ColumnFaults& faults, const TextOptions& options, DecimalPoints points)
    : faults_(faults),
      is_from_network_(options.is_from_network),
      numbers_(options, points),
      times_(options) {}

ValueReader::~ValueReader() = default;

void ValueReader::read_text(std::string_view text, const Column& column, std::byte* row, Arena& arena) {
  if (!read_plain(text, column, row, arena)) [[unlikely]]
    read_lenient(text, column, row, arena);
}

[[gnu::always_inline]] inline bool ValueReader::read_plain(std::string_view text, const Column& column,
                                                           std::byte* row, Arena& arena) {
  const Place place = column.place;
  place.set_null(row, false);
  switch (column.type.kind()) {
    case Type::Null: break;
    case Type::Bool: return store(parse_bool(text), place, row);
    case Type::Int: return store(narrowed<std::int32_t>(parse_long(text)), place, row);
    case Type::Long: return store(parse_long(text), place, row);
    case Type::Decimal: return numbers_.is_plain(text) && read_decimal(text, column, row);
    case Type::Double: return numbers_.is_plain(text) && store(parse_double(text), place, row);
    case Type::Timestamp: return read_plain_time(text, column, row);
    case Type::Interval: return store(parse_interval(text), place, row);
    case Type::Blob: return store(parse_base64(text, arena), place, row);
    case Type::String:
      place.store(row, Text::of(text));
      if (!is_utf8(text)) return false;
      if (column.type.limit() != 0) meets_constraints(column, row, &faults_);
      return true;
    case Type::Tuple:
    case Type::List:
      const JsonNode* value = embedded_json_.parse(text);
      if (value != nullptr) read_json(*value, column, row, arena);
      return value != nullptr;
  }
  return false;
}

inline bool ValueReader::read_plain_time(std::string_view text, const Column& column, std::byte* row) const {
  if (times_.has_options()) return false;
  if (column.time_pattern.empty()) {
    const auto time = parse_timestamp(text);
    return time && (TimeSniffer::is_unambiguous(text, *time) || is_strict_) && store(time, column.place, row);
  }
  // Weir must read back its own output, so ISO 8601 in UTC is accepted besides the column's pattern.
  return store(parse_time_by_pattern(text, column.time_pattern), column.place, row) ||
         (text.ends_with('Z') && store(parse_iso_time(text), column.place, row));
}

bool ValueReader::read_decimal(std::string_view text, const Column& column, std::byte* row) {
  const auto number = DecimalText::parse(text);
  if (!number) return false;
  if (const auto units = number->units(column.type)) {
    column.store_decimal(row, *units);
  } else {
    column.place.set_null(row, true);
    faults_.add_too_long(column, text);
  }
  return true;
}

void ValueReader::read_lenient(std::string_view text, const Column& column, std::byte* row, Arena& arena) {
  const Type& type = column.type;
  if (is_strict_ || type == Type::String) return add_mistyped(column, row, text);
  const std::string_view bare = without_spaces_around(text);
  if (bare.empty()) return write_default(column, row);
  if (is_null_word(bare)) return read_null(column, row);
  std::optional<Ambiguity> ambiguity;
  if (type == Type::Timestamp) {
    LenientResult<Nanos> time = times_.read(bare, column);
    if (store(time.value, column.place, row)) return;
    ambiguity = std::move(time.ambiguity);
  } else if (type.is_number() || type == Type::Interval) {
    LenientResult<std::string> number = numbers_.read(bare, column);
    if (number.value && read_number(*number.value, column, row)) return;
    ambiguity = std::move(number.ambiguity);
  } else if (bare.size() != text.size()) {
    return read_text(bare, column, row, arena);
  }
  ambiguity ? add_column_ambiguity(column, row, text, std::move(*ambiguity))
            : add_mistyped(column, row, text);
}

bool ValueReader::read_number(std::string_view plain, const Column& column, std::byte* row) {
  const Place place = column.place;
  place.set_null(row, false);
  switch (column.type.kind()) {
    case Type::Decimal: return read_decimal(plain, column, row);
    case Type::Double: return store(parse_double(plain), place, row);
    case Type::Interval: return store(parse_interval(plain), place, row);
    default: break;
  }
  auto whole = parse_long(plain);
  if (!whole && !is_strict_) whole = narrowed<std::int64_t>(parse_whole_number(plain));
  return column.type == Type::Long ? store(whole, place, row)
                                   : store(narrowed<std::int32_t>(whole), place, row);
}

void ValueReader::write_default(const Column& column, std::byte* row) {
  column.write(row, column.default_value);
  if (!column.is_optional()) faults_.add_null(column);
}

void ValueReader::read_null(const Column& column, std::byte* row) {
  column.not_null ? write_default(column, row) : column.write(row, {});
}

void ValueReader::add_unreadable(const Column& column, std::byte* row, std::string_view fault,
                                 std::string_view text, std::string_view advice) {
  column.write(row, {});
  const std::string shown = excerpt(as_utf8(text));
  unreadable_columns_.push_back({&column, fmt::format("has '{}'{}", shown, advice)});
  faults_.add(RejectCode::Unreadable,
              fmt::format("column '{}' {} '{}'{}", column.path, fault, shown, advice));
}

void ValueReader::add_mistyped(const Column& column, std::byte* row, std::string_view text) {
  if (!is_utf8(text))
    return add_column_ambiguity(column, row, text, Ambiguity::of_encoding("whose bytes are not UTF-8"));
  std::string form = column.type == Type::Blob ? ", in base64" : column.type.is_nested() ? ", in JSON" : "";
  if (!column.time_pattern.empty()) form = ", written " + excerpt(column.time_pattern);
  const bool names_format = column.type == Type::Timestamp && form.empty() && may_need_format(text);
  add_unreadable(column, row, fmt::format("must be of type {}{}, but is", column.type.name(), form), text,
                 names_format ? "; the option time_format says how times are written" : "");
}

void ValueReader::add_column_ambiguity(const Column& column, std::byte* row, std::string_view text,
                                       Ambiguity ambiguity) {
  column.write(row, {});
  const std::string finding = fmt::format("has '{}', {}", excerpt(as_utf8(text)), ambiguity.cause);
  unreadable_columns_.push_back({&column, fmt::format("{}: {}", finding, ambiguity.hint)});
  ambiguity.cause = fmt::format("column '{}' {}", column.path, finding);
  add_ambiguity(std::move(ambiguity));
}

void ValueReader::add_ambiguity(Ambiguity ambiguity) {
  faults_.add(RejectCode::Unreadable, fmt::format("{}: {}", ambiguity.cause, ambiguity.hint));
  if (!ambiguity_ || ambiguity.kind < ambiguity_->kind) ambiguity_ = std::move(ambiguity);
}

void ValueReader::clear_faults() {
  faults_.clear();
  ambiguity_.reset();
  unreadable_columns_.clear();
}

void ValueReader::set_is_looking_ahead(bool is_looking_ahead) {
  numbers_.set_is_learning(is_looking_ahead);
  times_.set_is_looking_ahead(is_looking_ahead);
  if (!is_looking_ahead) numbers_.trust();
}

std::optional<Value> parse_value(std::string_view text, const Field& field) {
  const RowLayout layout({field});
  std::vector<std::byte> row(layout.size());
  Arena arena;
  ColumnFaults faults;
  ValueReader reader(faults);
  reader.read_text(text, layout[0], row.data(), arena);
  return faults.empty() ? std::optional(layout[0].read(row.data())) : std::nullopt;
}

}  // namespace weir

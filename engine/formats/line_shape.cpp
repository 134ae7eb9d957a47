#include "formats/line_shape.hpp"

#include <utility>

#include "base/text.hpp"
#include "formats/csv/formula_guard.hpp"
#include "formats/value/value_text.hpp"
#include "formats/word_scan.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

constexpr unsigned kMaxFastPathDigits = 18;
constexpr std::uint64_t kMaxExactMantissa = std::uint64_t{1} << 53U;
constexpr std::size_t kMinuteSize = std::string_view("yyyy-mm-ddThh:mm").size();

/// Finds the first quote, backslash, control character or non-ASCII byte.
[[gnu::always_inline]] inline const char* end_of_json_text(const char* at) {
  for (;; at += 8) {
    const std::uint64_t word = word_at(at);
    const std::uint64_t stops =
        bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_below(word, ' ') | (word & kTopBits);
    if (stops != 0) return at + std::countr_zero(stops) / 8;
  }
}

bool ends_line(char c) { return c == '\n' || c == '\r'; }

}  // namespace

LineShape::Literal::Literal(std::string_view text) : size(text.size()) {
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(text.size(), 8))) {
    auto& [word, mask] = words.emplace_back();
    std::memset(&mask, 0xFF, text.copy(reinterpret_cast<char*>(&word), sizeof word));
  }
}

// Returns the position after the literal if the text at `at` starts with it, or else null. A literal contains
// no line end, so the comparison fails at the end of the line at the latest.
[[gnu::always_inline]] inline const char* LineShape::Literal::match(const char* at) const {
  const char* next = at;
  for (const auto& [word, mask] : words) {
    if ((word_at(next) & mask) != word) return nullptr;
    next += 8;
  }
  return at + size;
}

LineShape::Kind LineShape::kind_for(const Column* column, const ValueReader& reader) {
  if (column == nullptr) return Kind::Skipped;
  const Type& type = column->type;
  if (type == Type::String) return type.limit() == 0 ? Kind::Text : Kind::Other;
  if (type == Type::Timestamp)
    return reader.has_time_options() || !column->time_pattern.empty() ? Kind::Other : Kind::Time;
  if (type == Type::Decimal) return type.is_wide_decimal() ? Kind::Other : Kind::Decimal;
  return type.is_integer() ? Kind::Integer : type == Type::Double ? Kind::Double : Kind::Other;
}

LineShape::LineShape(const RowLayout& layout, std::optional<char> delimiter, const std::vector<Value>& values,
                     const std::string& after, ValueReader& reader, const ColumnFaults& faults)
    : layout_(layout),
      delimiter_(delimiter),
      after_(after),
      default_row_(layout.size()),
      reader_(reader),
      faults_(faults) {
  layout.write_defaults(default_row_.data());
  has_borrowed_defaults_ = std::ranges::any_of(
      layout.strings(), [this](const Place& place) { return !place.is_null(default_row_.data()); });
  for (const auto& [before, column] : values) {
    steps_.push_back(
        {Literal(before), kind_for(column, reader), column, column != nullptr ? column->place : Place{}});
    if (column != nullptr) column->place.set_null(default_row_.data(), false);
  }
}

// Accepts only numbers that are also valid JSON, and that have no exponent.
[[gnu::always_inline]] inline const char* LineShape::read_number(const Step& step, const char* at,
                                                                 std::byte* row) const {
  const char* const start = at;
  const bool is_negative = *at == '-';
  at += is_negative ? 1 : 0;
  Digits digits = digits_at(at);
  if (digits.count == 0 || (*at == '0' && digits.count > 1)) return nullptr;
  at += digits.count;
  unsigned scale = 0;
  if (*at == '.') {
    const Digits fraction = digits_at(at + 1);
    scale = fraction.count;
    if (scale == 0 || scale >= kSmallPowersOfTen.size() || (delimiter_ && !reader_.takes_points_as_written()))
      return nullptr;
    digits = {digits.value * kSmallPowersOfTen[scale] + fraction.value, digits.count + scale};
    at += 1 + scale;
  }
  if (step.kind == Kind::Double && (digits.count > kMaxFastPathDigits || digits.value > kMaxExactMantissa))
      [[unlikely]] {
    const std::optional<double> number = parse_double({start, at});
    if (number) step.place.store(row, *number);
    return number ? at : nullptr;
  }
  if (digits.count > kMaxFastPathDigits)
    return step.kind == Kind::Time || step.kind == Kind::Skipped ? at : nullptr;
  const auto units = static_cast<std::int64_t>(digits.value);
  switch (step.kind) {
    case Kind::Double: {
      // Both operands are exact doubles, so the division rounds only once and the result is correctly
      // rounded.
      const double size = static_cast<double>(units) / static_cast<double>(kSmallPowersOfTen[scale]);
      step.place.store(row, is_negative ? -size : size);
      return at;
    }
    case Kind::Integer:
      if (scale != 0) return nullptr;
      if (step.column->type == Type::Long) {
        step.place.store(row, is_negative ? -units : units);
        return at;
      }
      step.place.store(row, static_cast<std::int32_t>(is_negative ? -units : units));
      return std::in_range<std::int32_t>(units) ? at : nullptr;
    case Kind::Decimal: {
      const int missing = step.column->type.scale() - static_cast<int>(scale);
      if (missing < 0 || digits.value >= kSmallPowersOfTen[step.column->type.precision() - missing])
        return nullptr;
      step.place.store(
          row, (is_negative ? -units : units) * static_cast<std::int64_t>(kSmallPowersOfTen[missing]));
      return at;
    }
    default: return at;
  }
}

[[gnu::always_inline]] inline const char* LineShape::read_time(Step& step, const char* at, std::byte* row) {
  if (const std::array text{word_at(at), word_at(at + 8)};
      ((text[0] ^ step.minute_text[0]) | (text[1] ^ step.minute_text[1])) != 0 || step.minute == kNoTime)
      [[unlikely]] {
    const std::optional<Nanos> minute = at[4] == '-' ? parse_iso_time({at, kMinuteSize}) : std::nullopt;
    if (!minute || *minute > kEndOfTime - kMinute) return nullptr;
    step.minute_text = text;
    step.minute = *minute;
  }
  at += kMinuteSize;
  const unsigned tens = static_cast<unsigned char>(at[1]) - '0';
  const unsigned ones = static_cast<unsigned char>(at[2]) - '0';
  if (at[0] != ':' || tens > 5 || ones > 9) return nullptr;
  Nanos time = step.minute + (tens * 10 + ones) * kSecond;
  at += 3;
  if (*at == '.') {
    const Digits fraction = digits_at(at + 1);
    if (fraction.count == 0 || fraction.count > 9) return nullptr;
    time += static_cast<Nanos>(fraction.value * kSmallPowersOfTen[9 - fraction.count]);
    at += 1 + fraction.count;
  }
  step.place.store(row, time);
  return at + (*at == 'Z' ? 1 : 0);
}

[[gnu::always_inline]] inline bool LineShape::read_text(const Step& step, std::string_view text,
                                                        std::byte* row, Arena& arena) {
  if (step.kind == Kind::Skipped) return true;
  if (step.kind == Kind::Text) {
    std::byte* const kept = arena.allocate(text.size());
    copy_words(kept, reinterpret_cast<const std::byte*>(text.data()), text.size());
    step.place.store(row, Text{reinterpret_cast<const char*>(kept), text.size()});
    return true;
  }
  if (text.empty() || text.front() == ' ' || text.back() == ' ') return false;
  reader_.read_text(step.column->type == Type::String ? arena.copy(text) : text, *step.column, row, arena);
  if (faults_.empty()) return true;
  reader_.clear_faults();
  return false;
}

[[gnu::always_inline]] inline bool LineShape::read_cell(Step& step, const char* at, const char* end,
                                                        std::byte* row, Arena& arena) {
  if (step.kind >= Kind::Integer && step.kind <= Kind::Time &&
      (step.kind == Kind::Time ? read_time(step, at, row) : read_number(step, at, row)) == end) [[likely]]
    return true;
  // Cells with padding or a formula guard are left to the general reader, which strips them.
  if (end != at)
    return *at != ' ' && *at != kFormulaGuard && end[-1] != ' ' && read_text(step, {at, end}, row, arena);
  return read_empty_cell(step, row);
}

// An empty first cell is left to the general reader, which skips lines that have only empty cells.
bool LineShape::read_empty_cell(const Step& step, std::byte* row) {
  if (&step == steps_.data() || (step.column != nullptr && !step.column->is_optional())) return false;
  if (step.column != nullptr) reader_.write_default(*step.column, row);
  return true;
}

bool LineShape::read_plain_cell(Step& step, std::string_view cell, std::byte* row) {
  if (cell.empty()) return read_empty_cell(step, row);
  const char* const at = cell.data();
  if (step.kind >= Kind::Integer && step.kind <= Kind::Time)
    return (step.kind == Kind::Time ? read_time(step, at, row) : read_number(step, at, row)) == cell.end();
  if (step.kind != Kind::Other || step.column->type != Type::Bool) return false;
  step.place.store(row, cell == "true");
  return cell == "true" || cell == "false";
}

[[gnu::always_inline]] inline const char* LineShape::read_json_value(Step& step, const char* at,
                                                                     std::byte* row, Arena& arena) {
  const auto is_word = [at](std::string_view word) { return std::string_view(at, word.size()) == word; };
  if (*at == '"') {
    if (const char* end = step.kind == Kind::Time ? read_time(step, at + 1, row) : nullptr;
        end != nullptr && *end == '"')
      return end + 1;
    const char* const end = end_of_json_text(at + 1);
    return *end == '"' && read_text(step, {at + 1, end}, row, arena) ? end + 1 : nullptr;
  }
  if (*at <= '9') {
    const char* const end = read_number(step, at, row);
    if (step.kind != Kind::Time || end == nullptr)
      return step.kind == Kind::Text || step.kind == Kind::Other ? nullptr : end;
    return read_text(step, {at, end}, row, arena) ? end : nullptr;
  }
  if (is_word("null") && (step.column == nullptr || !step.column->not_null)) {
    if (step.column != nullptr) step.column->write(row, {});
    return at + 4;
  }
  const std::size_t size = is_word("true") ? 4 : is_word("false") ? 5 : 0;
  const bool takes_bool = step.column == nullptr || step.column->type == Type::Bool;
  return size != 0 && takes_bool && read_text(step, {at, size}, row, arena) ? at + size : nullptr;
}

std::size_t LineShape::read(std::string_view lines, std::byte* row, Arena& arena) {
  copy_words(row, default_row_.data(), default_row_.size());
  const char* at = lines.data();
  if (delimiter_) {
    CellBoundaries boundaries(at, *delimiter_, find_boundaries_);
    for (Step& step : steps_) {
      if (&step != steps_.data() && *at++ != *delimiter_) return 0;
      const char* const end = boundaries.next();
      if (!read_cell(step, at, end, row, arena)) return 0;
      at = end;
    }
  } else {
    for (Step& step : steps_) {
      at = step.before.match(at);
      at = at != nullptr ? read_json_value(step, at, row, arena) : nullptr;
      if (at == nullptr) return 0;
    }
    at = after_.match(at);
  }
  if (at == nullptr || at >= lines.end() || !ends_line(*at)) return 0;
  if (has_borrowed_defaults_) keep_strings(layout_, row, arena);
  return at - lines.data();
}

}  // namespace weir

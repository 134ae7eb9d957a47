#include "functions/helpers/casts.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/interval_text.hpp"
#include "formats/value/value_text.hpp"

namespace weir::helpers {
namespace {

// Reads '0x1F' and '0b101'.
std::optional<std::int64_t> prefixed_integer(std::string_view text) {
  const std::string prefix = lower_case(text.substr(0, 2));
  if ((prefix != "0x" && prefix != "0b") || text.substr(2).starts_with('-')) return std::nullopt;
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin() + 2, text.end(), value, prefix == "0x" ? 16 : 2);
  return error == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}

// '1.5' rounds to 2.
std::optional<std::int64_t> rounded_integer(std::string_view text) {
  if (const auto whole = parse_long(text)) return whole;
  if (const auto whole = prefixed_integer(text)) return whole;
  const auto number = DecimalText::parse(text);
  const auto rounded = number ? number->units(Type::decimal(19, 0), DecimalText::Extra::Round) : std::nullopt;
  return rounded && *rounded == low_half(*rounded) ? std::optional(low_half(*rounded)) : std::nullopt;
}

std::optional<std::int64_t> word_from(std::string_view text, Type::Kind type) {
  switch (type) {
    case Type::Bool: return parse_bool(text);
    case Type::Timestamp: return parse_iso_time(text);
    case Type::Interval: {
      const auto interval = parse_sql_interval(text);
      return interval && interval->months == 0 ? std::optional(interval->nanos) : std::nullopt;
    }
    case Type::Double: {
      const auto real = parse_double(text);
      return real ? std::optional(std::bit_cast<std::int64_t>(*real)) : std::nullopt;
    }
    default: {
      const auto whole = rounded_integer(text);
      return whole && (type == Type::Long || std::in_range<std::int32_t>(*whole)) ? whole : std::nullopt;
    }
  }
}

void drop_zeros_of_fraction(std::string& text) {
  if (text.find('.') == std::string::npos) return;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
}

void write_double(std::string& text, double value) {
  fmt::format_to(std::back_inserter(text), "{}", std::isnan(value) ? std::abs(value) : value);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
}

void write_timestamp(std::string& text, Nanos time) {
  append_timestamp(text, time);
  text[text.find('T')] = ' ';
  text.pop_back();
  drop_zeros_of_fraction(text);
}

void write_interval(std::string& text, Nanos interval) {
  const Nanos days = interval / kDay;
  const Nanos rest = std::abs(interval % kDay);
  const auto out = std::back_inserter(text);
  if (days != 0)
    fmt::format_to(out, "{} day{}{}", days, std::abs(days) == 1 ? "" : "s", rest == 0 ? "" : " ");
  if (days != 0 && rest == 0) return;
  fmt::format_to(out, "{}{:02}:{:02}:{:02}.{:09}", interval < 0 ? "-" : "", rest / kHour,
                 rest % kHour / kMinute, rest % kMinute / kSecond, rest % kSecond);
  drop_zeros_of_fraction(text);
}

}  // namespace

bool cast_from_text(KernelContext* context, const char* data, std::size_t size, Type::Kind to) noexcept {
  const auto word = word_from(trimmed({data, size}), to);
  context->word_result = word.value_or(0);
  return word.has_value();
}

void cast_to_text(KernelContext* context, std::int64_t word, Type::Kind from) noexcept {
  std::string& text = context->scratch;
  text.clear();
  switch (from) {
    case Type::Bool: text = word != 0 ? "true" : "false"; break;
    case Type::Double: write_double(text, std::bit_cast<double>(word)); break;
    case Type::Timestamp: write_timestamp(text, word); break;
    case Type::Interval: write_interval(text, word); break;
    default: fmt::format_to(std::back_inserter(text), "{}", word);
  }
  context->text_result = detail::Text::of(context->arena.copy(text));
}

bool blob_from_text(KernelContext* context, const char* data, std::size_t size) noexcept {
  std::string& bytes = context->scratch;
  bytes.clear();
  for (std::size_t at = 0; at < size; ++at) {
    auto byte = static_cast<unsigned char>(data[at]);
    if (byte > 0x7F) return false;
    if (byte == '\\') {
      if (size - at < 4 || data[at + 1] != 'x') return false;
      if (std::from_chars(data + at + 2, data + at + 4, byte, 16).ptr != data + at + 4) return false;
      at += 3;
    }
    bytes += static_cast<char>(byte);
  }
  context->text_result = detail::Text::of(context->arena.copy(bytes));
  return true;
}

void blob_to_text(KernelContext* context, const char* data, std::size_t size) noexcept {
  std::string& text = context->scratch;
  text.clear();
  for (const char c : std::string_view(data, size)) {
    if (c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"') {
      text += c;
    } else {
      fmt::format_to(std::back_inserter(text), "\\x{:02X}", static_cast<unsigned char>(c));
    }
  }
  context->text_result = detail::Text::of(context->arena.copy(text));
}

}  // namespace weir::helpers

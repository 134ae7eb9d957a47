#include "functions/scalar/json_text.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/per_thread.hpp"
#include "base/text.hpp"
#include "formats/value/significant_digits.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

void append_json_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (const std::size_t at = kEscaped.find(c); at != std::string_view::npos) {
      (out += '\\') += kLetters[at];
    } else if (static_cast<unsigned char>(c) < ' ') {
      fmt::format_to(std::back_inserter(out), "\\u{:04X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

// The fewest digits that read back as `value`, like 100.0, 1e21 or 1e-7.
std::string shortest_json_real(double value) {
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e21);
  // In fixed form, to_chars gives every digit of a larger whole number, and not the fewest.
  const bool is_fixed = is_plain && std::abs(value) < 0x1p53;
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> room{};
  const std::string text(room.data(), std::to_chars(room.begin(), room.end(), value, format).ptr);
  if (is_fixed) return text.find('.') == std::string::npos ? text + ".0" : text;
  std::string digits = text.substr(0, text.find('e'));
  const int exponent = std::stoi(text.substr(digits.size() + 1));
  if (!is_plain) return digits + "e" + std::to_string(exponent);
  std::erase(digits, '.');
  digits.resize(exponent + (value < 0 ? 2 : 1), '0');
  return digits + ".0";
}

void append_json_number(std::string& out, std::string_view written) {
  const auto real =
      written.find_first_of(".eE") != std::string_view::npos ? parse_double(written) : std::nullopt;
  if (!real) {
    out += written == "-0" ? "0" : written;
    return;
  }
  const std::string shortest = shortest_json_real(*real);
  out += significant_digits(shortest) == significant_digits(written) ? shortest : written;
}

}  // namespace

const JsonNode* try_parse_json_text(std::string_view text) {
  auto& parser = of_this_thread<JsonParser>();
  const std::string_view value = trimmed(text);
  if (value.starts_with('{') || value.starts_with('[')) return parser.parse(value);
  // The parser takes only objects and arrays.
  const JsonNode* array = parser.parse(fmt::format("[{}]", value));
  return array != nullptr && array->members == 1 ? array->first() : nullptr;
}

const JsonNode& parse_json_text(std::string_view text) {
  if (const JsonNode* root = try_parse_json_text(text)) return *root;
  const bool has_bracket = trimmed(text).starts_with('{') || trimmed(text).starts_with('[');
  throw Error(fmt::format("'{}' is not JSON{}", excerpt(text),
                          has_bracket ? ", as " + of_this_thread<JsonParser>().fault() + "," : ""));
}

void append_compact_json(std::string& out, const JsonNode& node) {
  switch (node.kind) {
    case JsonNode::Kind::Null: out += "null"; return;
    case JsonNode::Kind::Bool: out += node.text; return;
    case JsonNode::Kind::Number: return append_json_number(out, node.text);
    case JsonNode::Kind::String: return append_json_quoted(out, node.text);
    default: break;
  }
  const bool is_object = node.kind == JsonNode::Kind::Object;
  out += is_object ? '{' : '[';
  for (const JsonNode* member = node.first(); member != node.next(); member = member->next()) {
    if (member != node.first()) out += ',';
    if (is_object) {
      append_json_quoted(out, member->key);
      out += ':';
    }
    append_compact_json(out, *member);
  }
  out += is_object ? '}' : ']';
}

}  // namespace weir

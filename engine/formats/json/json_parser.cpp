#include "formats/json/json_parser.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"

namespace weir {

namespace ondemand = simdjson::ondemand;
using Kind = JsonNode::Kind;

namespace {

// Checks only the syntax, because whether a number is too large depends on its column.
bool is_json_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || !is_digit(text[0]) || (text.size() > 1 && text[0] == '0' && is_digit(text[1])))
    return false;
  const std::size_t point = text.find('.');
  return (point == std::string_view::npos || (point + 1 < text.size() && is_digit(text[point + 1]))) &&
         DecimalText::parse(text);
}

}  // namespace

// Uses simdjson's On-Demand API, because its DOM keeps no number's text and refuses integers beyond 64 bits.
// On-Demand validates only the values that are visited, so every value is visited.
struct JsonParser::Simdjson {
  simdjson::error_code parse(std::string_view text) {
    nodes.clear();
    padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    ondemand::value root;
    SIMDJSON_TRY(parser.iterate(padded.data(), text.size(), padded.size()).get(document));
    SIMDJSON_TRY(document.get_value().get(root));
    SIMDJSON_TRY(add(root, {}, 1));
    return document.current_location().error() == simdjson::SUCCESS ? simdjson::TRAILING_CONTENT
                                                                    : simdjson::SUCCESS;
  }

  simdjson::error_code add(ondemand::value& value, std::string_view key, int depth) {
    if (depth > kMaxJsonDepth) return simdjson::DEPTH_ERROR;
    ondemand::json_type type{};
    if (const auto error = value.type().get(type)) return add_word(value, key, error);
    const std::size_t index = nodes.size();
    JsonNode& node = nodes.emplace_back(JsonNode{Kind::Null, key});
    switch (type) {
      case ondemand::json_type::null: {
        bool is_null = false;
        return value.is_null().get(is_null) == simdjson::SUCCESS && is_null ? simdjson::SUCCESS
                                                                            : simdjson::N_ATOM_ERROR;
      }
      case ondemand::json_type::boolean:
        node = {Kind::Bool, key, trimmed(value.raw_json_token())};
        return value.get_bool().error();
      case ondemand::json_type::number:
        node = {Kind::Number, key, trimmed(value.raw_json_token())};
        if (node.text == "-Infinity") return simdjson::SUCCESS;
        return is_json_number(node.text) ? simdjson::SUCCESS : simdjson::NUMBER_ERROR;
      case ondemand::json_type::string: node.kind = Kind::String; return value.get_string().get(node.text);
      case ondemand::json_type::array:
        node = {Kind::Array, key, value.raw_json_token()};
        SIMDJSON_TRY(add_elements(value, index, depth));
        break;
      case ondemand::json_type::object:
        node = {Kind::Object, key, value.raw_json_token()};
        SIMDJSON_TRY(add_fields(value, index, depth));
    }
    nodes[index].text = text_from(nodes[index].text);
    nodes[index].nodes = static_cast<std::uint32_t>(nodes.size() - index);
    return simdjson::SUCCESS;
  }

  // Accepts `NaN` and `Infinity`, which are not JSON but which Python writes.
  simdjson::error_code add_word(ondemand::value& value, std::string_view key,
                                simdjson::error_code otherwise) {
    const std::string_view word = trimmed(value.raw_json_token());
    nodes.push_back({Kind::String, key, word});
    return word == "NaN" || word == "Infinity" ? simdjson::SUCCESS : otherwise;
  }

  // The raw text from `opening` up to the parser's current position.
  std::string_view text_from(std::string_view opening) {
    const char* end = nullptr;
    if (document.current_location().get(end) != simdjson::SUCCESS)
      end = &padded[padded.size() - simdjson::SIMDJSON_PADDING];
    return {opening.begin(), end};
  }

  simdjson::error_code add_elements(ondemand::value& value, std::size_t owner, int depth) {
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    for (auto element : array) {
      ondemand::value inner;
      SIMDJSON_TRY(element.get(inner));
      SIMDJSON_TRY(add(inner, {}, depth + 1));
      ++nodes[owner].members;
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code add_fields(ondemand::value& value, std::size_t owner, int depth) {
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    for (auto field : object) {
      std::string_view key;
      ondemand::value inner;
      SIMDJSON_TRY(field.unescaped_key().get(key));
      SIMDJSON_TRY(field.value().get(inner));
      SIMDJSON_TRY(add(inner, key, depth + 1));
      ++nodes[owner].members;
    }
    return simdjson::SUCCESS;
  }

  ondemand::parser parser;
  ondemand::document document;
  std::string padded;
  std::vector<JsonNode> nodes;
};

JsonParser::JsonParser() : simdjson_(std::make_unique<Simdjson>()) {}
JsonParser::~JsonParser() = default;

const JsonNode* JsonParser::parse(std::string_view text) {
  switch (simdjson_->parse(text)) {
    case simdjson::SUCCESS: return simdjson_->nodes.data();
    case simdjson::MEMALLOC: throw std::bad_alloc();
    case simdjson::DEPTH_ERROR:
      fault_ = fmt::format("it is nested too deeply: the limit is {} levels", kMaxJsonDepth);
      break;
    case simdjson::UTF8_ERROR: fault_ = "it has bytes that are not UTF-8"; break;
    case simdjson::SCALAR_DOCUMENT_AS_VALUE: fault_ = "it starts with neither { nor ["; break;
    case simdjson::TRAILING_CONTENT: fault_ = "it goes on after its closing bracket"; break;
    case simdjson::UNCLOSED_STRING: fault_ = "a quote is never closed"; break;
    case simdjson::UNESCAPED_CHARS:
    case simdjson::STRING_ERROR: fault_ = "a string has a control character or a wrong escape"; break;
    case simdjson::NUMBER_ERROR: fault_ = "a number is malformed"; break;
    default: fault_ = "a bracket, comma, colon or value is missing or out of place";
  }
  return nullptr;
}

}  // namespace weir

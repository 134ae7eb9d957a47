// Parses and writes the JSON that SQL functions hold in strings.
#pragma once

#include <string>
#include <string_view>

#include "formats/json/json_parser.hpp"

namespace weir {

/// Parses any JSON value. Returns null if the text is not one. The result is valid until this thread's next
/// call.
const JsonNode* try_parse_json_text(std::string_view text);
/// Like `try_parse_json_text`, but throws an Error that says why the text is not JSON.
const JsonNode& parse_json_text(std::string_view text);

/// Writes the value with no spaces, as DuckDB does, except that a number never loses a digit.
void append_compact_json(std::string& out, const JsonNode& node);

}  // namespace weir

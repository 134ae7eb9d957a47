#include "formats/utf8.hpp"

#include <algorithm>
#include <bit>

#include <simdjson.h>

namespace weir {
namespace {

constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

}  // namespace

bool is_utf8(std::string_view bytes) {
  unsigned char all_bits = 0;
  for (const char byte : bytes) all_bits |= static_cast<unsigned char>(byte);
  return all_bits <= 127 || simdjson::validate_utf8(bytes);
}

void append_as_utf8(std::string& out, std::string_view bytes) {
  if (is_utf8(bytes)) {
    out += bytes;
    return;
  }
  while (!bytes.empty()) {
    const int claimed_size = std::clamp(std::countl_one(static_cast<unsigned char>(bytes[0])), 1, 4);
    const std::string_view character = bytes.substr(0, claimed_size);
    const bool valid = is_utf8(character);
    out += valid ? character : kReplacementCharacter;
    bytes.remove_prefix(valid ? character.size() : 1);
  }
}

std::string as_utf8(std::string_view bytes) {
  std::string text;
  append_as_utf8(text, bytes);
  return text;
}

}  // namespace weir

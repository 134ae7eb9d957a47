#include "syntax/job_script/job_script_lexer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/json/json_parser.hpp"

namespace weir::syntax {
namespace {

bool is_unicode_escape(std::string_view text) {
  return text.starts_with("\\u") &&
         text.find_first_not_of("0123456789abcdefABCDEF", 2) == std::string_view::npos;
}

/// Decodes the `\u20ac` escapes at the start of `text`, and returns their total size. Java's escapes are the
/// same as JSON's, so the JSON parser does the work.
std::size_t read_unicode_escapes(std::string_view text, std::string& value) {
  constexpr std::size_t kEscapeSize = 6;
  std::size_t size = 0;
  while (size + kEscapeSize <= text.size() && is_unicode_escape(text.substr(size, kEscapeSize)))
    size += kEscapeSize;
  if (size == 0) return 0;
  JsonParser parser;
  const JsonNode* array = parser.parse(fmt::format("[\"{}\"]", text.substr(0, size)));
  value += array != nullptr ? array->first()->text : text.substr(0, size);
  return size;
}

/// Reads the string literal that `text` starts with. Returns its size with both quotes, or nothing if it is
/// never closed.
std::optional<std::size_t> read_string(std::string_view text, std::string& value) {
  constexpr std::string_view kEscapes = "\"\\'nrt";
  constexpr std::string_view kMeanings = "\"\\'\n\r\t";
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text.substr(at).starts_with("\r\n")) continue;
    if (const std::size_t size = read_unicode_escapes(text.substr(at), value); size != 0) {
      at += size - 1;
      continue;
    }
    const std::size_t escape =
        text[at] == '\\' && at + 1 < text.size() ? kEscapes.find(text[at + 1]) : std::string_view::npos;
    value += escape == std::string_view::npos ? text[at] : kMeanings[escape];
    if (escape != std::string_view::npos) ++at;
  }
  return std::nullopt;
}

}  // namespace

std::vector<ScriptToken> tokenize_job_script(const std::shared_ptr<const SourceFile>& file) {
  const std::string_view all = file->text();
  std::vector<ScriptToken> tokens;
  for (std::string_view rest = all; !rest.empty();) {
    const auto place = [&](std::size_t size) {
      return Location{file, static_cast<std::uint32_t>(all.size() - rest.size()),
                      static_cast<std::uint32_t>(size)};
    };
    const char c = rest.front();
    std::size_t size = 1;
    if (rest.starts_with("//")) {
      size = std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("/*")) {
      size = rest.find("*/", 2);
      if (size == std::string_view::npos) fail_at(place(2), "this comment is never closed");
      size += 2;
    } else if (c == '"') {
      std::string value;
      const auto quoted = read_string(rest, value);
      if (!quoted) fail_at(place(1), "this quote is never closed", "a quote before it may lack its partner");
      size = *quoted;
      tokens.push_back({ScriptToken::Kind::String, std::move(value), place(size)});
    } else if (c == '{' || c == '}' || c == ':' || c == '=') {
      tokens.push_back({c == '{'   ? ScriptToken::Kind::Open
                        : c == '}' ? ScriptToken::Kind::Close
                                   : ScriptToken::Kind::Colon,
                        {},
                        place(1)});
    } else if (c != ',' && !trimmed(rest.substr(0, 1)).empty()) {
      size = rest.substr(0, rest.find_first_of(" \t\r\n,:={}\"")).size();
      size = std::min(size, rest.substr(0, size).find("//"));
      tokens.push_back({ScriptToken::Kind::Word, std::string(rest.substr(0, size)), place(size)});
    }
    rest.remove_prefix(size);
  }
  tokens.push_back({ScriptToken::Kind::End, {}, {file, static_cast<std::uint32_t>(all.size())}});
  return tokens;
}

std::string without_inner_quotes(const std::string& text) {
  std::string inner;
  return text.starts_with('"') && read_string(text, inner) == text.size() ? inner : text;
}

}  // namespace weir::syntax

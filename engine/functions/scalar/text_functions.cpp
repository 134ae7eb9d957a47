// SQL's string and blob functions.
#include <cstring>

#include "base/memory/budget.hpp"
#include "base/text.hpp"
#include "formats/utf8.hpp"
#include "formats/value/base64.hpp"
#include "functions/scalar/formatting.hpp"
#include "functions/scalar/list_functions.hpp"
#include "functions/scalar/unicode.hpp"

namespace weir {
namespace {

using namespace declaring;
using Texts = Rest<Operand::Form::AsText>;

constexpr std::size_t kNotFound = String::npos;
constexpr Long kAll = std::numeric_limits<Long>::max();

Long length_of(String text) { return static_cast<Long>(characters_in(text)); }

// For a long part, `find` could take quadratic time, and memmem cannot.
std::size_t find_part(String text, String part) {
  constexpr std::size_t kLongPart = 64;
  if (part.size() < kLongPart || part.size() > text.size()) return text.find(part);
  const void* const found = ::memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

void append_within_limit(std::string& out, String text) {
  check_text_size(out.size() + text.size());
  out += text;
}

String concat_two_texts(CallSite& call, String a, String b) {
  check_text_size(a.size() + b.size());
  return call.new_text().append(a).append(b);
}

NewList<Element> concat_two_lists(CallSite& call, List<Element> /*a*/, List<Element> /*b*/) {
  return concat_lists(call, {});
}

String joined_by(CallSite& call, String separator, Texts texts) {
  std::string& text = call.new_text();
  String before;
  for (const CallSite::Cell& cell : texts.cells) {
    if (!cell.is_null())
      append_within_limit(text.append(std::exchange(before, separator)), cell.load<Text>().view());
  }
  return text;
}

template <void (*kAppend)(std::string&, String)>
String rewritten(CallSite& call, String text) {
  std::string& result = call.new_text();
  kAppend(result, text);
  return result;
}

String substring(String text, Long start, Long length) {
  const Int128 begin = start < 0 ? Int128{length_of(text)} + start : Int128{start} - 1;
  return characters_between(text, std::min(begin, begin + length), std::max(begin, begin + length));
}

String left(String text, Long count) {
  return characters_between(text, 0, count < 0 ? length_of(text) + count : count);
}

String right(String text, Long count) {
  return characters_between(text, count < 0 ? -Int128{count} : length_of(text) - count, kAll);
}

enum class TextSide { Start, End, Both };

template <TextSide kSide, class Test>
String trimmed_of(String text, const Test& is_trimmed) {
  for (String rest = text; kSide != TextSide::End && !rest.empty() && is_trimmed(take_character(rest));)
    text = rest;
  while (kSide != TextSide::Start && !text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_utf8_continuation(text[last])) --last;
    if (!is_trimmed(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

template <TextSide kSide>
std::vector<Overload> trimming() {
  return {cpp([](String text) { return trimmed_of<kSide>(text, is_space); }),
          cpp([](String text, String characters) {
            return trimmed_of<kSide>(text, [&](String each) {
              Budget::check();
              return characters.find(each) != kNotFound;
            });
          })};
}

template <TextSide kSide>
String padded(CallSite& call, String text, Long length, String fill) {
  Long missing = std::max<Long>(length, 0) - length_of(text);
  if (missing <= 0) return characters_between(text, 0, length);
  if (fill.empty()) throw Error("there is nothing to pad with");
  check_text_size(missing);
  std::string& result = call.new_text();
  if (kSide == TextSide::End) result += text;
  for (String rest; missing > 0; --missing) result += take_character(rest.empty() ? rest = fill : rest);
  if (kSide == TextSide::Start) result += text;
  return result;
}

String repeated(CallSite& call, String text, Long count) {
  if (text.empty() || count <= 0) return "";
  check_text_size(count);
  check_text_size(count * text.size());
  std::string& result = call.new_text();
  result.reserve(count * text.size());
  for (; count > 0; --count) result += text;
  return result;
}

/// Visits at most `max_parts` parts of the text. An empty separator splits it into characters.
template <class Visit>
void for_each_part(String text, String separator, const Visit& visit, Long max_parts = kAll) {
  for (; max_parts > 0; --max_parts) {
    if (separator.empty()) {
      visit(text.empty() ? text : take_character(text));
      if (text.empty()) return;
      continue;
    }
    const std::size_t at = separator.size() == 1 ? text.find(separator.front()) : find_part(text, separator);
    visit(text.substr(0, at));
    if (at == kNotFound) return;
    text.remove_prefix(at + separator.size());
  }
}

String replaced(CallSite& call, String text, String old_text, String new_text) {
  if (old_text.empty()) return text;
  std::string& result = call.new_text();
  String before;
  for_each_part(text, old_text, [&](String part) {
    append_within_limit(result.append(std::exchange(before, new_text)), part);
  });
  return result;
}

String translated(CallSite& call, String text, String from, String to) {
  std::string& result = call.new_text();
  while (!text.empty()) {
    Budget::check();
    const String character = take_character(text);
    const std::size_t at = from.find(character);
    const Long position = at == kNotFound ? 0 : length_of(from.substr(0, at));
    result += at == kNotFound ? character : characters_between(to, position, position + 1);
  }
  return result;
}

NewList<String> split(CallSite& call, String text, std::optional<String> separator) {
  NewList<String> parts(call);
  if (separator) {
    for_each_part(text, *separator, [&](String part) { parts.add(part); });
  } else {
    parts.add(text);
  }
  return parts;
}

String split_part(String text, String separator, Long number) {
  if (number < 0) {
    ++number;
    for_each_part(text, separator, [&](String) { ++number; });
  }
  String found;
  Long seen = 0;
  for_each_part(text, separator, [&](String part) { found = ++seen == number ? part : found; }, number);
  return found;
}

Long position_of(String text, String part) {
  const std::size_t at = find_part(text, part);
  return at == kNotFound ? 0 : length_of(text.substr(0, at)) + 1;
}

String character_of(CallSite& call, Long code_point) {
  std::string& text = call.new_text();
  append_code_point(text, code_point);
  return text;
}

String decoded(Blob blob) {
  if (!is_utf8(blob.bytes)) throw Error("the blob is not UTF-8");
  return blob.bytes;
}

Blob from_base64(CallSite& call, String text) {
  const auto bytes = parse_base64(text, call.context().arena);
  if (!bytes) throw Error("the text is not base64");
  return {*bytes};
}

}  // namespace

FunctionFamily text_functions() {
  const Operand text{Type::String};
  return {
      "Text",
      {
          {"||",
           "a || b",
           "One after the other. NULL if either is",
           {cpp(concat_two_texts), cpp([](CallSite& call, Blob a, Blob b) {
              return Blob{concat_two_texts(call, a.bytes, b.bytes)};
            }),
            cpp(concat_two_lists),
            cpp([](CallSite& call, AsText a, AsText b) { return concat_two_texts(call, a.text, b.text); })}},
          {"concat",
           "(a, ...)",
           "One after the other, without the NULLs",
           {cpp([](CallSite& call, Texts texts) { return joined_by(call, "", texts); }), cpp(concat_lists)}},
          {"concat_ws",
           "(separator, a, ...)",
           "Those that are not NULL, with the separator between",
           {cpp(joined_by)}},
          {"length len char_length character_length array_length",
           "(x)",
           "In code points, as are all positions, which count from 1. Or a list's elements",
           {cpp(length_of), {{kAnyList}, {Type::Long}, Function::Length}}},
          {"strlen octet_length",
           "(x)",
           "In bytes",
           {cpp([](String x) -> Long { return std::ssize(x); }),
            cpp([](Blob x) -> Long { return std::ssize(x.bytes); })}},
          {"lower lcase", "(text)", "", {cpp(rewritten<append_in_lower_case>)}},
          {"upper ucase", "(text)", "", {cpp(rewritten<append_in_upper_case>)}},
          {"substring substr",
           "(text, start[, length])",
           "A negative start counts from the end, and a negative length goes back. Also `substring(text FROM "
           "start FOR length)`",
           {cpp(substring, {kAll})}},
          {"left", "(text, n)", "The first `n` characters, or all but the last `-n`", {cpp(left)}},
          {"right", "(text, n)", "The last `n` characters, or all but the first `-n`", {cpp(right)}},
          {"trim", "(text[, characters])",
           "Without those characters, or spaces, at both ends. Also `trim(BOTH characters FROM text)`, with "
           "`LEADING` or `TRAILING`",
           trimming<TextSide::Both>()},
          {"ltrim", "(text[, characters])", "Trims only the start", trimming<TextSide::Start>()},
          {"rtrim", "(text[, characters])", "Trims only the end", trimming<TextSide::End>()},
          {"lpad",
           "(text, length, fill)",
           "Filled at the start, or cut, to that length",
           {cpp(padded<TextSide::Start>)}},
          {"rpad",
           "(text, length, fill)",
           "Filled at the end, or cut, to that length",
           {cpp(padded<TextSide::End>)}},
          {"repeat", "(text, n)", "", {cpp(repeated)}},
          {"replace", "(text, old, new)", "Everywhere", {cpp(replaced)}},
          {"translate",
           "(text, from, to)",
           "Each character of `from` becomes that of `to`, or nothing",
           {cpp(translated)}},
          {"reverse", "(text)", "", {cpp(rewritten<append_reversed>)}},
          {"contains",
           "(whole, part)",
           "Also `part IN whole`",
           {cpp([](String whole, String part) { return find_part(whole, part) != kNotFound; }),
            sql({kAnyList, kAnyElement}, "list_contains(a, b)")}},
          {"starts_with prefix", "(text, start)", "", {cpp([](String a, String b) {
             return a.starts_with(b);
           })}},
          {"ends_with suffix", "(text, end)", "", {cpp([](String a, String b) { return a.ends_with(b); })}},
          {"strpos instr",
           "(text, part)",
           "Where it first stands, or 0. Also `position(part IN text)`",
           {cpp(position_of)}},
          {"string_split split str_split string_to_array",
           "(text, separator)",
           "An empty separator splits all characters",
           {cpp(split)}},
          {"split_part",
           "(text, separator, n)",
           "Part `n`, or part `-n` from the end, or else `''`",
           {cpp(split_part)}},
          {"ascii", "(text)", "The first code point, or 0", {sql({text}, "if(a = '', 0, unicode(a))")}},
          {"unicode ord", "(text)", "The first code point, or -1", {cpp([](String x) {
             return x.empty() ? -1 : code_point_of(x);
           })}},
          {"chr", "(code_point)", "", {cpp(character_of)}},
          {"format",
           "(format, a, ...)",
           "With fields like `{}` and `{:.2f}`, as the fmt library has them, and `{:,}` for thousands",
           {cpp(format_with_braces)}},
          {"printf", "(format, a, ...)", "With fields like `%d` and `%.2f`", {cpp(format_like_printf)}},
          {"encode", "(text)", "Its UTF-8", {cpp([](String x) { return Blob{x}; })}},
          {"decode", "(blob)", "The text that its UTF-8 spells", {cpp(decoded)}},
          {"to_base64 base64", "(blob)", "", {cpp([](CallSite& call, Blob x) {
             return rewritten<append_base64>(call, x.bytes);
           })}},
          {"from_base64", "(text)", "", {cpp(from_base64)}},
      }};
}

}  // namespace weir

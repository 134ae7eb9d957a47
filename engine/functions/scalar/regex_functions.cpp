// SQL's LIKE, and its regular expression functions, which use RE2.
#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/memory/budget.hpp"
#include "base/text.hpp"
#include "formats/utf8.hpp"
#include "functions/declare_function.hpp"
#include "functions/scalar/unicode.hpp"

namespace weir {
namespace {

using namespace declaring;

// Backtracks only to the latest %: the rest of the pattern is tried at each position in turn, so an earlier %
// never needs another try.
bool is_like(String text, String pattern, String escape) {
  if (characters_in(escape) > 1) throw Error("the escape must be one character");
  std::optional<std::pair<String, String>> after_percent;
  while (!text.empty() || !pattern.empty()) {
    if (!pattern.empty()) {
      String wanted = take_character(pattern);
      const bool is_escaped = wanted == escape;
      if (is_escaped && pattern.empty()) throw Error("the pattern ends with its escape");
      if (is_escaped) wanted = take_character(pattern);
      if (!is_escaped && wanted == "%") {
        after_percent = {text, pattern};
        continue;
      }
      if (!text.empty() && (take_character(text) == wanted || (!is_escaped && wanted == "_"))) continue;
    }
    if (!after_percent || after_percent->first.empty()) return false;
    Budget::check();
    take_character(after_percent->first);
    std::tie(text, pattern) = *after_percent;
  }
  return true;
}

RE2::Options options_of(String letters) {
  RE2::Options options;
  options.set_log_errors(false);
  for (const char letter : letters) {
    if (letter == 'i' || letter == 'c') options.set_case_sensitive(letter == 'c');
    if (letter == 'l') options.set_literal(true);
    if (String("smnp").find(letter) != String::npos) options.set_dot_nl(letter == 's');
  }
  if (letters.find_first_not_of("iclsmnpg ") == String::npos) return options;
  throw Error(
      fmt::format("'{}' has a letter that is not an option, as i, c, l, s and g are", excerpt(letters)));
}

class Regex {
 public:
  Regex(String pattern, String options) : regex_(pattern, options_of(options)) {
    if (!regex_.ok())
      throw Error(
          fmt::format("'{}' is not a regular expression: {}", excerpt(pattern), excerpt(regex_.error())));
    groups_.resize(regex_.NumberOfCapturingGroups() + 1);
  }

  bool has_group(Long group) const { return group >= 0 && group < std::ssize(groups_); }

  /// Searches from `start`, and captures the first `groups` groups. Group 0 is the whole match.
  bool find(String text, std::size_t start, Long groups, RE2::Anchor anchor = RE2::UNANCHORED) const {
    if (Budget::current() != nullptr) check_budget_for(text.size() - start);
    // RE2 returns a null pointer for an unmatched group, so empty text must not be passed as a null pointer.
    if (!regex_.Match(text.empty() ? "" : text, start, text.size(), anchor, groups_.data(),
                      static_cast<int>(groups)))
      return false;
    for (Long i = 0; i < groups && !text.empty(); ++i) {
      for (const char* end : {group(i).begin(), group(i).end()}) {
        if (end != nullptr && end != text.end() && is_utf8_continuation(*end))
          throw Error("the pattern matches within a character");
      }
    }
    return true;
  }
  /// Appends `replacement` with the groups of the latest match filled in. Returns false if it has a stray
  /// backslash.
  bool append_replacement(std::string& out, String replacement, Long groups) const {
    check_text_size(out.size() + std::ranges::count(replacement, '\\') * group(0).size());
    return regex_.Rewrite(&out, replacement, groups_.data(), static_cast<int>(groups));
  }
  String group(Long number) const { return {groups_[number].data(), groups_[number].size()}; }
  /// The offset in `text` at which the latest match ends.
  std::size_t end_in(String text) const { return text.empty() ? 0 : group(0).end() - text.begin(); }

 private:
  // RE2 cannot be interrupted within a search, which at worst takes a step for each byte and instruction.
  void check_budget_for(std::size_t bytes) const {
    constexpr std::size_t kMaxSteps = 500'000'000;
    Budget::check();
    if (!Budget::is_limited() || bytes * regex_.ProgramSize() <= kMaxSteps) return;
    throw Error(fmt::format("the text's bytes times the regular expression's size pass {}, a query's limit",
                            with_thousands(kMaxSteps)));
  }

  RE2 regex_;
  mutable std::vector<re2::StringPiece> groups_;
};

std::size_t after_character(String text, std::size_t at) {
  String rest = text.substr(at);
  return at + (rest.empty() ? 1 : take_character(rest).size());
}

String extracted(String text, const Regex& regex, Long group, Options /*options*/) {
  return regex.has_group(group) && regex.find(text, 0, group + 1) ? regex.group(group) : "";
}

NewList<String> all_extracted(CallSite& call, String text, const Regex& regex, Long group,
                              Options /*options*/) {
  if (!regex.has_group(group)) throw Error(fmt::format("the pattern has no group {}", group));
  NewList<String> found(call);
  for (std::size_t at = 0; at <= text.size() && regex.find(text, at, group + 1);) {
    regex.group(group).data() == nullptr ? found.add_null() : found.add(regex.group(group));
    at = regex.end_in(text) == at ? after_character(text, at) : regex.end_in(text);
  }
  return found;
}

String regex_replaced(CallSite& call, String text, const Regex& regex, String replacement, Options options) {
  const Long groups = RE2::MaxSubmatch(replacement) + 1;
  if (!regex.has_group(groups - 1)) return text;
  const bool is_global = options.letters.find('g') != String::npos;
  std::string& result = call.new_text();
  std::optional<std::size_t> replaced_to;
  for (std::size_t at = 0;
       at <= text.size() && (is_global || !replaced_to) && regex.find(text, at, groups);) {
    const std::size_t end = regex.end_in(text);
    at = regex.group(0).empty() ? after_character(text, end) : end;
    if (end == replaced_to) continue;
    result += text.substr(0, end - regex.group(0).size()).substr(replaced_to.value_or(0));
    if (!regex.append_replacement(result, replacement, groups) && !is_global) return text;
    replaced_to = end;
  }
  return result += text.substr(replaced_to.value_or(0));
}

NewList<String> regex_split(CallSite& call, String text, const Regex& regex, Options /*options*/) {
  NewList<String> parts(call);
  while (!text.empty() && regex.find(text, 0, 1)) {
    const std::size_t end = regex.end_in(text) == 0 ? after_character(text, 0) : regex.end_in(text);
    if (regex.end_in(text) == 0 && end == text.size()) break;
    parts.add(text.substr(0, end - regex.group(0).size()));
    text.remove_prefix(end);
  }
  parts.add(text);
  return parts;
}

template <RE2::Anchor kAnchor>
bool matches(String text, const Regex& regex, Options /*options*/) {
  return regex.find(text, 0, 0, kAnchor);
}

}  // namespace

FunctionFamily regex_functions() {
  const Operand text{Type::String};
  const Value none = std::string();
  return {
      "Patterns of text",
      {
          {"like_escape",
           "(text, pattern[, escape])",
           "Also `text [NOT] LIKE pattern [ESCAPE escape]`. `%` stands for any characters, and `_` for one",
           {cpp(is_like, {none})}},
          {"ilike_escape",
           "(text, pattern[, escape])",
           "Also `ILIKE`, which is `LIKE` in any letter case",
           {sql({text, text}, "lower(a) LIKE lower(b)"),
            sql({text, text, text}, "lower(a) LIKE lower(b) ESCAPE c")}},
          {"regexp_matches",
           "(text, regex[, options])",
           "Whether a part of the text matches. The syntax is RE2's. The options are `i` to ignore case, `s` "
           "for `.` to match a line end, and `l` to take the pattern literally",
           {cpp(matches<RE2::UNANCHORED>, {none})}},
          {"regexp_full_match",
           "(text, regex[, options])",
           "Whether all of the text matches. Also `text ~ regex`, `!~` and `[NOT] SIMILAR TO`",
           {cpp(matches<RE2::ANCHOR_BOTH>, {none})}},
          {"regexp_extract",
           "(text, regex[, group[, options]])",
           "The first match or a group of it, or else `''`",
           {cpp(extracted, {Long{0}, none})}},
          {"regexp_extract_all",
           "(text, regex[, group[, options]])",
           "Every match, or a group of each",
           {cpp(all_extracted, {Long{0}, none})}},
          {"regexp_replace",
           "(text, regex, replacement[, options])",
           "Replaces the first match, or all with the option `g`. `\\1` stands for a group",
           {cpp(regex_replaced, {none})}},
          {"regexp_split_to_array string_split_regex str_split_regex",
           "(text, regex[, options])",
           "What lies between the matches",
           {cpp(regex_split, {none})}},
          {"regexp_escape",
           "(text)",
           "A pattern that matches just that text",
           {cpp([](CallSite& call, String literal) -> String {
             return call.new_text() = RE2::QuoteMeta(literal);
           })}},
      }};
}

}  // namespace weir

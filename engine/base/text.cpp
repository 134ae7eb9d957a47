#include "base/text.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace weir {
namespace {

constexpr std::size_t kMaxExcerptBytes = 200;
constexpr std::size_t kMaxComparedNameBytes = 100;
constexpr std::size_t kMaxListedCandidates = 12;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::size_t characters_in(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, is_utf8_continuation));
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(text, ' ')) words.emplace_back(word.begin(), word.end());
  return words;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string with_thousands(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", with_thousands(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_thousands(count), noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30U, " GiB"}, {20U, " MiB"}, {10U, " KiB"}}) {
    if (bytes != 0 && bytes >> shift << shift == bytes) return with_thousands(bytes >> shift) + unit;
  }
  return counted(bytes, "byte");
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '\n') {
      result += "\\n";
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      result += fmt::format("\\x{:02x}", c);
    } else {
      result += c;
    }
  }
  return result;
}

std::string excerpt(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool may_cut = !is_utf8_continuation(c) || result.size() >= kMaxExcerptBytes + 4;
    if (result.size() >= kMaxExcerptBytes && may_cut) return result + "...";
    result += printable({&c, 1});
  }
  return result;
}

std::optional<std::string> near_miss(std::string_view name, const std::vector<std::string>& candidates) {
  if (name.size() > kMaxComparedNameBytes) return std::nullopt;
  std::optional<std::string> best;
  std::size_t best_distance = ((name.size() + 1) / 4) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + best_distance) continue;
    const std::size_t distance = edit_distance(lower_case(name), lower_case(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  if (const auto near = near_miss(name, candidates)) return fmt::format("did you mean '{}'?", *near);
  if (candidates.empty()) return {};
  std::vector<std::string> listed = candidates;
  if (listed.size() > kMaxListedCandidates) {
    listed.resize(kMaxListedCandidates);
    listed.emplace_back("...");
  }
  return "candidates: " + joined(listed);
}

}  // namespace weir

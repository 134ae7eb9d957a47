#include "connectors/nats/subjects.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::nats {
namespace {

std::vector<std::string> tokens_of(std::string subject) {
  std::ranges::replace(subject, '.', ' ');
  return words_of(subject);
}

enum class Match { None, Some, All };

/// How many of the subjects that `subject` stands for the pattern matches.
Match match_of(const std::string& pattern, const std::string& subject) {
  const std::vector<std::string> wanted = tokens_of(pattern);
  const std::vector<std::string> given = tokens_of(subject);
  Match match = Match::All;
  for (std::size_t i = 0; i < std::min(wanted.size(), given.size()); ++i) {
    if (wanted[i] == ">") return match;
    if (given[i] == ">") return Match::Some;
    if (wanted[i] == "*" || wanted[i] == given[i]) continue;
    if (given[i] != "*") return Match::None;
    match = Match::Some;
  }
  return wanted.size() == given.size() ? match : Match::None;
}

}  // namespace

std::string subject_of(const Settings& settings, Wildcards wildcards) {
  const Setting* subject = settings.find("subject");
  if (subject == nullptr) fail_at(settings.find("nats")->where, "'nats' needs the key subject");
  const std::string dotted = "." + subject->text + ".";
  if (dotted.find("..") != std::string::npos || dotted.starts_with(".$") ||
      std::ranges::any_of(dotted, [](unsigned char c) { return c <= ' '; }))
    fail_at(subject->where, fmt::format("'{}' is not a subject", excerpt(subject->text)),
            "write words with dots between, as in market.trades");
  if (wildcards == Wildcards::Forbidden && dotted.find_first_of("*>") != std::string::npos)
    fail_at(subject->where, "a sink writes to one subject, so it can have no wildcard");
  return subject->text;
}

bool has_only(const StreamState& stream, const std::string& subject) {
  return !stream.subjects.empty() && std::ranges::all_of(stream.subjects, [&](const std::string& stored) {
    return match_of(subject, stored) == Match::All;
  });
}

std::string stored_subject(const StreamState& stream, const std::string& subject) {
  const std::string from = stream.transform_from.empty() ? ">" : stream.transform_from;
  const Match match = stream.transform_to.empty() ? Match::None : match_of(from, subject);
  if (match == Match::None) return subject;

  // What stands for each wildcard on the right side of the transform.
  std::map<std::string, std::string> values;
  const std::vector<std::string> pattern = tokens_of(from);
  const std::vector<std::string> given = tokens_of(subject);
  for (std::size_t i = 0, stars = 0; match == Match::All && i < pattern.size(); ++i) {
    if (pattern[i] == ">")
      values[">"] = joined(std::vector(given.begin() + static_cast<std::ptrdiff_t>(i), given.end()), ".");
    if (pattern[i] != "*") continue;
    ++stars;
    values[fmt::format("${}", stars)] = values[fmt::format("{{{{wildcard({})}}}}", stars)] = given[i];
  }
  std::string to = stream.transform_to;
  std::erase(to, ' ');
  std::vector<std::string> tokens = tokens_of(to);
  bool is_known = match == Match::All;
  for (std::string& token : tokens) {
    const auto value = values.find(lower_case(token));
    is_known &= value != values.end() || !token.starts_with("{{");
    if (value != values.end()) token = value->second;
  }
  if (is_known) return joined(tokens, ".");
  if (has_only(stream, subject)) return ">";
  throw NatsError::refusal(
      fmt::format("the subject_transform of the stream {} hides where {} is stored: Weir follows only one "
                  "that matches the "
                  "whole subject, and has no function but wildcard()",
                  stream.spec.name, subject));
}

}  // namespace weir::nats

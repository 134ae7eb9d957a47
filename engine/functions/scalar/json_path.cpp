#include "functions/scalar/json_path.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view front = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(front.size());
  return front;
}

std::optional<std::int64_t> unsigned_index(std::string_view text) {
  return std::ranges::all_of(text, is_digit) ? parse_long(text) : std::nullopt;
}

}  // namespace

JsonValuePath::JsonValuePath(std::string_view path) {
  std::string_view rest = path;
  if (rest.starts_with('/')) {
    while (skip_prefix(rest, "/")) steps_.push_back(take_pointer_token(rest));
  } else if (skip_prefix(rest, "$")) {
    while (!rest.empty()) {
      auto step = skip_prefix(rest, ".") ? take_key(rest) : take_index(rest);
      if (!step) throw Error(fmt::format("'{}' is not a JSON path like '$.bids[0].price'", excerpt(path)));
      steps_.push_back(std::move(*step));
    }
  } else if (!rest.empty()) {
    steps_.push_back({.key = std::string(rest)});
  }
}

std::optional<JsonValuePath::Step> JsonValuePath::take_key(std::string_view& path) {
  if (!skip_prefix(path, "\"")) {
    const std::string_view key = take_until(path, ".[");
    if (key.empty() || key == "**") return std::nullopt;
    return Step{.key = std::string(key), .is_wildcard = key == "*"};
  }
  std::string key;
  while (!skip_prefix(path, "\"")) {
    if (path.starts_with("\\\"") || path.starts_with("\\\\")) path.remove_prefix(1);
    if (path.empty()) return std::nullopt;
    key += path.front();
    path.remove_prefix(1);
  }
  return Step{.key = std::move(key)};
}

std::optional<JsonValuePath::Step> JsonValuePath::take_index(std::string_view& path) {
  if (!skip_prefix(path, "[")) return std::nullopt;
  std::string_view text = take_until(path, "]");
  if (!skip_prefix(path, "]")) return std::nullopt;
  if (text == "*") return Step{.index = 0, .is_wildcard = true};
  // `#` is the length of the array, so `[#]` is past its end.
  if (text == "#") return Step{.index = std::numeric_limits<std::int64_t>::max()};
  const bool is_from_end = skip_prefix(text, "#-") || skip_prefix(text, "-");
  const auto index = unsigned_index(text);
  return index ? std::optional(Step{.index = is_from_end ? -*index : *index}) : std::nullopt;
}

JsonValuePath::Step JsonValuePath::take_pointer_token(std::string_view& path) {
  std::string_view token = take_until(path, "/");
  const auto index = token.size() > 1 && token.front() == '0' ? std::nullopt : unsigned_index(token);
  std::string key;
  while (!token.empty()) {
    if (skip_prefix(token, "~0")) {
      key += '~';
    } else if (skip_prefix(token, "~1")) {
      key += '/';
    } else {
      key += token.front();
      token.remove_prefix(1);
    }
  }
  return {std::move(key), index};
}

bool JsonValuePath::has_wildcard() const { return std::ranges::any_of(steps_, &Step::is_wildcard); }

void JsonValuePath::for_each_match(const JsonNode& root,
                                   const std::function<void(const JsonNode&)>& visit) const {
  follow(steps_, root, visit);
}

// Each call goes one level into the document, whose depth the parser limits.
void JsonValuePath::follow(std::span<const Step> steps, const JsonNode& node,
                           const std::function<void(const JsonNode&)>& visit) {
  if (steps.empty()) return visit(node);
  const Step& step = steps.front();
  const bool is_array = node.kind == JsonNode::Kind::Array;
  if (is_array ? !step.index : !step.key) return;
  if (is_array && !step.is_wildcard) {
    if (const JsonNode* element = json_element_at(node, *step.index))
      follow(steps.subspan(1), *element, visit);
    return;
  }
  for (const JsonNode* member = node.first(); member != node.next(); member = member->next()) {
    if (!step.is_wildcard && member->key != *step.key) continue;
    follow(steps.subspan(1), *member, visit);
    if (!step.is_wildcard) return;
  }
}

const JsonNode* json_element_at(const JsonNode& node, std::int64_t index) {
  if (index < 0) index += node.members;
  if (node.kind != JsonNode::Kind::Array || index < 0 || index >= node.members) return nullptr;
  const JsonNode* element = node.first();
  for (; index > 0; --index) element = element->next();
  return element;
}

}  // namespace weir

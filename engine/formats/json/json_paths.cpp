#include "formats/json/json_paths.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace weir {
namespace {

using Kind = JsonNode::Kind;

constexpr std::string_view kFromWholeText = "$.";

std::optional<std::int64_t> leading_position(std::string_view path) {
  const std::string_view step = path.substr(0, path.find('.'));
  std::int64_t position = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), position);
  return error == std::errc() && end == step.data() + step.size() ? std::optional(position) : std::nullopt;
}

std::string_view after_first_step(std::string_view path) {
  const std::size_t dot = path.find('.');
  return dot == std::string_view::npos ? "" : path.substr(dot + 1);
}

// Returns the rest of the path, if the path starts with the key.
std::optional<std::string_view> path_after_key(std::string_view path, std::string_view key) {
  if (!path.starts_with(key) || (path.size() > key.size() && path[key.size()] != '.')) return std::nullopt;
  return path.substr(std::min(path.size(), key.size() + 1));
}

}  // namespace

const std::vector<JsonPaths::Place>& JsonPaths::roots_in(const JsonNode& text, std::string_view root) {
  text_ = &text;
  roots_.clear();
  envelopes_.clear();
  steps_ = 0;
  collect({&text}, root);
  return roots_;
}

void JsonPaths::collect(const Place& from, std::string_view path) {
  const JsonNode& value = *from.value;
  if (value.kind != Kind::Object && value.kind != Kind::Array) return;
  if (path.empty()) return roots_.push_back(from);
  if (value.kind == Kind::Object) {
    const std::size_t envelope = envelopes_.size();
    const std::size_t before = roots_.size();
    envelopes_.push_back(from);
    for (const JsonNode* member = value.first(); member != value.next() && roots_.size() == before;
         member = member->next()) {
      if (const auto rest = path_after_key(path, member->key)) collect({member, envelope}, *rest);
    }
  } else if (const auto position = leading_position(path)) {
    if (const JsonNode* element = element_at(value, *position))
      collect({element, from.envelope}, after_first_step(path));
  } else {
    for (const JsonNode* element = value.first(); element != value.next(); element = element->next())
      collect({element, from.envelope}, path);
  }
}

const JsonNode* JsonPaths::find(const Place& row, std::string_view path) {
  if (path.starts_with(kFromWholeText)) return first_at(*text_, path.substr(kFromWholeText.size()));
  const JsonNode* found = first_at(*row.value, path);
  if (found != nullptr || leading_position(path)) return found;
  for (std::size_t index = row.envelope; found == nullptr && index != kNoEnvelope;
       index = envelopes_[index].envelope)
    found = first_at(*envelopes_[index].value, path);
  return found;
}

const JsonNode* JsonPaths::first_at(const JsonNode& from, std::string_view path) {
  if (path.empty()) return &from;
  if (const auto position = from.kind == Kind::Array ? leading_position(path) : std::nullopt) {
    const JsonNode* element = element_at(from, *position);
    return element == nullptr ? nullptr : first_at(*element, after_first_step(path));
  }
  for (const JsonNode* member = from.first(); member != from.next(); member = member->next()) {
    ++steps_;
    const auto rest = from.kind == Kind::Array ? std::optional(path) : path_after_key(path, member->key);
    if (const JsonNode* found = rest ? first_at(*member, *rest) : nullptr) return found;
  }
  return nullptr;
}

const JsonNode* JsonPaths::element_at(const JsonNode& array, std::int64_t position) {
  const std::int64_t size = array.members;
  const std::int64_t index = position < 0 ? size + position : position - 1;
  if (index < 0 || index >= size) return nullptr;
  steps_ += static_cast<std::size_t>(index);
  const JsonNode* element = array.first();
  for (std::int64_t passed = 0; passed < index; ++passed) element = element->next();
  return element;
}

}  // namespace weir

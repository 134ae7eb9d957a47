#include "formats/json_messages.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

// A key may have dots of its own.
const JsonNode* member_at(const JsonNode& object, std::string_view path) {
  if (object.kind != Kind::Object) return nullptr;
  for (const JsonNode* member = object.first(); member != object.next(); member = member->next()) {
    if (!path.starts_with(member->key)) continue;
    const std::string_view rest = path.substr(member->key.size());
    if (rest.empty()) return member;
    if (const JsonNode* inner = rest.starts_with('.') ? member_at(*member, rest.substr(1)) : nullptr)
      return inner;
  }
  return nullptr;
}

bool is_met(const TextOptions::Match& match, const JsonNode& object) {
  const JsonNode* member = member_at(object, match.path);
  if (member == nullptr || member->kind == Kind::Array || member->kind == Kind::Object) return false;
  return match.value == (member->kind == Kind::Null ? "null" : member->text);
}

bool opens_document(std::string_view line) {
  return line == "{" || line == "[" || line == "[{" || (line.starts_with("[{") && line.ends_with(','));
}

}  // namespace

JsonMessages::JsonMessages(LineBuffer& buffer, const TextOptions& options)
    : buffer_(buffer), root_(options.root), matches_(options.matches), is_live_(options.is_live) {}

const JsonMessages::Message* JsonMessages::next() {
  while (true) {
    while (next_element_ != elements_end_) {
      const JsonNode& element = *std::exchange(next_element_, next_element_->next());
      message_.element = elements_taken_++;
      message_.raw = element.kind == Kind::Object ? trimmed(element.text) : element.text;
      if (choose(element)) return &message_;
    }
    const std::string_view lines = buffer_.lines();
    const std::string_view line = first_line(lines);
    if (lines.empty() || line.size() > kLargestRecord) break;
    message_ = {nullptr, {}, line, buffer_.position()};
    buffer_.take(line.size());
    if (!trimmed(line).empty() && read_line(line)) return &message_;
  }
  if (buffer_.is_overfull()) buffer_.fail(buffer_.position().line, LineBuffer::too_long_cause());
  return nullptr;
}

bool JsonMessages::read_line(std::string_view line) {
  const bool is_first = !std::exchange(has_had_line_, true);
  const JsonNode* value = parser_.parse(line);
  if (value == nullptr && is_first && !is_live_ && opens_document(trimmed(line))) {
    buffer_.fail(message_.line.line, "the file seems to be one JSON document, and not an object on each line",
                 "put the document on one line, as jq -c does");
  }
  if (value == nullptr) return refuse(parser_.fault());
  if (!root_.empty()) value = member_at(*value, root_);
  if (value == nullptr || (value->kind != Kind::Object && value->kind != Kind::Array)) {
    skip();
    return false;
  }
  if (value->kind == Kind::Object || (value->members != 0 && value->first()->kind != Kind::Object))
    return choose(*value);
  next_element_ = value->first();
  elements_end_ = value->next();
  for (elements_taken_ = 0; elements_to_pass_ != 0; --elements_to_pass_, ++elements_taken_)
    next_element_ = next_element_->next();
  return false;
}

bool JsonMessages::choose(const JsonNode& value) {
  if (!std::ranges::all_of(matches_, [&](const TextOptions::Match& match) { return is_met(match, value); })) {
    skip();
    return false;
  }
  if (value.kind != Kind::Object)
    return refuse(value.kind == Kind::Array ? "it is an array"
                                            : "its array has other values among its objects");
  message_.object = &value;
  return true;
}

bool JsonMessages::refuse(std::string_view fault) {
  message_.object = nullptr;
  message_.fault = fault;
  return true;
}

void JsonMessages::skip() {
  const std::pair place(message_.line.line, message_.element);
  if (place <= last_skipped_) return;
  last_skipped_ = place;
  ++skipped_;
}

void JsonMessages::go_back_to(const LineBuffer::Position& line, std::uint32_t element) {
  buffer_.go_back_to(line);
  next_element_ = elements_end_ = nullptr;
  elements_to_pass_ = element;
}

}  // namespace weir

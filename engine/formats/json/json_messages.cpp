#include "formats/json/json_messages.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

// Finds the member at a dotted path. A key may itself contain dots.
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

}  // namespace

JsonMessages::JsonMessages(LineBuffer& buffer, const TextOptions& options)
    : buffer_(buffer), root_(options.root), matches_(options.matches), texts_(buffer, !options.is_live) {}

const JsonMessages::Message* JsonMessages::next() {
  while (true) {
    while (next_element_ != elements_end_) {
      const JsonNode& element = *std::exchange(next_element_, next_element_->next());
      message_.element = elements_taken_++;
      message_.raw = element.kind == Kind::Object ? trimmed(element.text) : element.text;
      if (choose(element)) return &message_;
    }
    const auto text = texts_.next();
    if (!text) return nullptr;
    is_in_array_ = false;
    message_ = {nullptr, {}, *text, texts_.position()};
    if (read_text(*text)) return &message_;
  }
}

bool JsonMessages::read_text(std::string_view text) {
  const JsonNode* value = parser_.parse(text);
  if (value == nullptr) return refuse(parser_.fault());
  if (!root_.empty()) value = member_at(*value, root_);
  if (value == nullptr || (value->kind != Kind::Object && value->kind != Kind::Array)) return skip();
  if (value->kind == Kind::Object || (value->members != 0 && value->first()->kind != Kind::Object))
    return choose(*value);
  is_in_array_ = true;
  next_element_ = value->first();
  elements_end_ = value->next();
  for (elements_taken_ = 0; elements_to_skip_ != 0; --elements_to_skip_, ++elements_taken_)
    next_element_ = next_element_->next();
  return false;
}

bool JsonMessages::choose(const JsonNode& value) {
  if (!std::ranges::all_of(matches_, [&](const TextOptions::Match& match) { return is_met(match, value); }))
    return skip();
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

bool JsonMessages::skip() {
  skipped_ += is_looking_ahead_ ? 0 : 1;
  return false;
}

void JsonMessages::go_back_to(const LineBuffer::Position& line, std::uint32_t element) {
  texts_.go_back_to(line);
  next_element_ = elements_end_ = nullptr;
  elements_to_skip_ = element;
}

}  // namespace weir

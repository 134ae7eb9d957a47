#include "formats/json/json_texts.hpp"

#include <utility>

#include "base/text.hpp"

namespace weir {
namespace {

// A first line that opens an array and exceeds this size is read element by element, not buffered whole.
constexpr std::size_t kMaxArrayLineBytes = std::size_t{1} << 20U;

bool opens_array(std::string_view line) {
  if (!line.starts_with('[')) return false;
  line = trimmed(line.substr(1));
  return line.empty() || (line.starts_with('{') && !line.ends_with(']'));
}

}  // namespace

std::optional<std::string_view> JsonTexts::next() {
  const auto text = form_ == Form::Lines || form_ == Form::Unknown ? next_line() : next_in_document();
  if (text ? text->size() > kMaxRecordBytes : buffer_.is_overfull())
    buffer_.fail(text ? position_.line : buffer_.position().line, LineBuffer::too_long_cause());
  return text;
}

std::optional<std::string_view> JsonTexts::next_line() {
  for (std::string_view lines; !(lines = buffer_.lines()).empty();) {
    const std::string_view line = first_line(lines);
    const std::string_view bare = trimmed(line);
    if (form_ == Form::Unknown && !bare.empty()) {
      form_ = bare == "{" ? Form::Objects : opens_array(bare) ? Form::Array : Form::Lines;
      if (form_ != Form::Lines) return next_in_document();
    }
    position_ = buffer_.position();
    buffer_.take(line.size());
    if (!bare.empty() || line.size() > kMaxRecordBytes) return line;
  }
  if (form_ != Form::Unknown || buffer_.unread().size() < kMaxArrayLineBytes) return std::nullopt;
  std::string_view start = buffer_.unread().substr(0, 16);
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  if (!opens_array(start.substr(0, start.find('{') + 1))) return std::nullopt;
  form_ = Form::Array;
  buffer_.offer_all_bytes();
  return next_in_document();
}

std::optional<std::string_view> JsonTexts::next_in_document() {
  std::string_view rest;
  while (!(rest = buffer_.lines()).empty() &&
         std::string_view("[], \t\r\n").find(rest.front()) != std::string_view::npos) {
    if (!trimmed(rest.substr(0, 1)).empty()) is_after_array_ = rest.front() == ']';
    buffer_.take(0, rest.front() == '\r' || rest.front() == '\n' ? 1 : 0);
  }
  position_ = buffer_.position();
  if (rest.empty() || !finds_end(rest)) {
    const bool is_open = !rest.empty() || (form_ == Form::Array && !is_after_array_);
    if (is_open && buffer_.file_has_ended())
      buffer_.fail(position_.line - (rest.empty() ? 1 : 0),
                   "the JSON document is cut off: a bracket is never closed");
    return std::nullopt;
  }
  const std::string_view text = rest.substr(0, std::exchange(scan_, {}).size);
  is_after_array_ = false;
  buffer_.take(text.size() - 1, line_ends_in(text.substr(0, text.size() - 1)));
  return text;
}

// Text that is not an object is taken to end with its line. It is rejected later.
bool JsonTexts::finds_end(std::string_view text) {
  if (text.front() != '{') {
    scan_.size = first_line(text).size();
    return true;
  }
  while (scan_.size < text.size()) {
    const char c = text[scan_.size++];
    if (c == '"') scan_.is_in_string = !scan_.is_in_string;
    if (scan_.is_in_string) {
      scan_.size += c == '\\' ? 1 : 0;
    } else if (c == '{') {
      ++scan_.depth;
    } else if (c == '}' && --scan_.depth == 0) {
      return true;
    }
  }
  return false;
}

void JsonTexts::go_back_to(const LineBuffer::Position& position) {
  buffer_.go_back_to(position);
  scan_ = {};
}

}  // namespace weir

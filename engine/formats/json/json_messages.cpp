#include "formats/json/json_messages.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

// Each row may search and repeat its envelope, so with no limit the work would grow as the square of the
// text's size.
constexpr std::size_t kMaxEnvelopeGrowth = 256;

// A `*` in the pattern stands for any text.
bool fits_pattern(std::string_view text, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (std::size_t start = 0; star != std::string_view::npos; star = pattern.find('*')) {
    start = text.find(pattern.substr(0, star));
    if (start == std::string_view::npos) return false;
    text.remove_prefix(start + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

bool is_met(const JsonNode* value, std::string_view pattern) {
  if (value == nullptr || value->kind == Kind::Array || value->kind == Kind::Object) return false;
  return fits_pattern(value->kind == Kind::Null ? "null" : value->text, pattern);
}

}  // namespace

JsonMessages::JsonMessages(LineBuffer& buffer, const TextOptions& options)
    : buffer_(buffer),
      root_(options.root),
      matches_(options.matches),
      columns_(options.columns),
      texts_(buffer, !options.is_live) {}

const JsonMessages::Message* JsonMessages::next() {
  while (true) {
    while (next_row_ != rows_.size()) {
      message_.element = static_cast<std::uint32_t>(next_row_);
      if (choose(rows_[next_row_++])) return &message_;
    }
    const auto text = texts_.next();
    if (!text) return nullptr;
    is_in_array_ = false;
    message_ = {nullptr, {}, *text, texts_.position()};
    const JsonNode* value = parser_.parse(*text);
    if (value == nullptr) {
      refuse(parser_.fault());
      return &message_;
    }
    taken_ = 0;
    max_taken_ = kMaxEnvelopeGrowth * text->size();
    find_rows(*value);
  }
}

void JsonMessages::find_rows(const JsonNode& text) {
  rows_.clear();
  const std::vector<JsonPaths::Place>& roots = paths_.roots_in(text, root_);
  if (roots.empty()) count_skipped();
  is_in_array_ = roots.size() > 1;
  for (const auto& [value, envelope] : roots) {
    const bool has_rows =
        value->kind == Kind::Array && (value->members == 0 || value->first()->kind == Kind::Object ||
                                       (value->first()->kind == Kind::Array && !columns_.empty()));
    if (!has_rows) {
      rows_.push_back({value, envelope});
      continue;
    }
    is_in_array_ = true;
    for (const JsonNode* element = value->first(); element != value->next(); element = element->next())
      rows_.push_back({element, envelope});
  }
  next_row_ = std::exchange(rows_to_skip_, 0);
}

bool JsonMessages::choose(const JsonPaths::Place& row) {
  const JsonNode& value = *row.value;
  const bool is_nested = value.kind == Kind::Object || value.kind == Kind::Array;
  if (is_in_array_) message_.raw = is_nested ? trimmed(value.text) : value.text;
  if (taken_ + paths_.steps() > max_taken_) {
    next_row_ = rows_.size();
    refuse("its rows take too much from their envelope, so this row and the rest are left out");
    return true;
  }
  for (const auto& [path, pattern] : matches_) {
    const JsonNode* found = paths_.find(row, path);
    taken_ += found == nullptr ? 0 : found->text.size();
    if (is_met(found, pattern)) continue;
    count_skipped();
    return false;
  }
  if (!is_nested) {
    refuse("its array has other values among its objects");
  } else if (!columns_.empty()) {
    message_.object = with_columns(row);
  } else if (value.kind == Kind::Array) {
    refuse("it is an array; the option columns says what its positions hold");
  } else {
    message_.object = &value;
  }
  return true;
}

const JsonNode* JsonMessages::with_columns(const JsonPaths::Place& row) {
  made_.assign(1, {Kind::Object, {}});
  const auto add = [this](const JsonNode& value, std::string_view key) {
    made_.insert(made_.end(), &value, value.next())->key = key;
    ++made_.front().members;
  };
  for (const auto& [column, path] : columns_) {
    const JsonNode* value = paths_.find(row, path);
    if (value == nullptr) continue;
    add(*value, column);
    taken_ += value->text.size();
  }
  const JsonNode& own = *row.value;
  for (const JsonNode* member = own.first(); own.kind == Kind::Object && member != own.next();
       member = member->next()) {
    if (std::ranges::find(columns_, member->key, &TextOptions::ColumnPath::column) == columns_.end())
      add(*member, member->key);
  }
  made_.front().nodes = static_cast<std::uint32_t>(made_.size());
  return made_.data();
}

void JsonMessages::refuse(std::string_view fault) {
  message_.object = nullptr;
  message_.fault = fault;
}

void JsonMessages::go_back_to(const LineBuffer::Position& line, std::uint32_t element) {
  texts_.go_back_to(line);
  next_row_ = rows_.size();
  rows_to_skip_ = element;
}

}  // namespace weir

#include "formats/json_lines_reader.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/missing_columns.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {

JsonLinesReader::JsonLinesReader(FileReader& file, const std::string& name, RowLayout layout, Log& log)
    : RowReader(name),
      layout_(std::move(layout)),
      log_(log),
      buffer_(file, name),
      missing_(layout_.columns().size()) {
  std::iota(missing_.begin(), missing_.end(), 0);
}

const std::byte* JsonLinesReader::next(Arena& arena) {
  for (std::string_view lines; !(lines = buffer_.lines()).empty();) {
    const std::string_view line{lines.begin(),
                                std::ranges::find_if(lines, [](char c) { return c == '\n' || c == '\r'; })};
    if (line.size() > kLargestRecord) break;
    buffer_.take(line.size());
    start_row(++lines_, line);
    if (trimmed(line).empty()) continue;
    std::byte* row = arena.allocate(layout_.size());
    std::memset(row, 0, layout_.size());
    read_line(line, row, arena);
    keep_strings(layout_, row, arena);
    return row;
  }
  if (buffer_.is_overfull()) buffer_.fail(lines_ + 1, LineBuffer::too_long_cause());
  if (at_end()) report_missing_keys();
  return nullptr;
}

void JsonLinesReader::read_line(std::string_view line, std::byte* row, Arena& arena) {
  const JsonNode* object = parser_.parse(line);
  if (object == nullptr || object->kind != JsonNode::Kind::Object) {
    for (const Column& column : layout_.columns()) column.write(row, {});
    const bool looks_like_document = lines_ == 1 && (trimmed(line) == "{" || trimmed(line).starts_with('['));
    return row_faults().add(
        RejectCode::Unreadable,
        fmt::format("the line is not a JSON object: {}",
                    looks_like_document
                        ? "the file seems to be one JSON document, and not an object on each line"
                    : object == nullptr ? parser_.fault()
                                        : "it is an array"));
  }
  const std::span<const char> has_key = values_.read_object(*object, layout_.columns(), row, arena);
  std::erase_if(missing_, [&](std::size_t column) { return has_key[column] != 0; });
  if (first_keys_) return;
  first_keys_.emplace();
  const Schema schema = layout_.schema();
  for (const JsonNode* member = object->first(); member != object->next(); member = member->next()) {
    if (first_keys_->size() == kMostColumns) break;
    if (!find_field(schema, member->key)) first_keys_->emplace_back(member->key);
  }
}

void JsonLinesReader::report_missing_keys() {
  if (!first_keys_ || missing_.empty()) return;
  std::vector<std::string> names;
  for (const std::size_t column : std::exchange(missing_, {})) names.push_back(layout_[column].name);
  if (names.size() == layout_.columns().size() && !first_keys_->empty()) {
    throw Error(fmt::format("{}: no column matches: no line has the key {}\n  hint: the first has {}", name(),
                            missing_columns(names, *first_keys_), excerpt(joined(*first_keys_))));
  }
  log_.warning(fmt::format("{}: no line has the key {}, so every row has NULL or the DEFAULT there", name(),
                           missing_columns(names, *first_keys_)));
}

}  // namespace weir

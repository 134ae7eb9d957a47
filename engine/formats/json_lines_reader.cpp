#include "formats/json_lines_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/missing_columns.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {

JsonLinesReader::JsonLinesReader(FileReader& file, const std::string& name, RowLayout layout, Log& log)
    : RowReader(name), layout_(std::move(layout)), log_(log), buffer_(file, name) {}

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
  if (at_end() && !std::exchange(has_reported_, true)) report_missing_keys(layout_.columns(), "");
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
  values_.read_object(*object, layout_.columns(), row, arena);
}

void JsonLinesReader::report_missing_keys(const std::vector<Column>& columns,
                                          const std::string& inside) const {
  std::vector<std::string> names;
  const ValueReader::KeysSeen* keys = values_.keys_seen(columns);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    if (keys != nullptr && !keys->has_come[i]) names.push_back(column.name);
    if (column.type.is_nested())
      report_missing_keys(column.elements ? column.elements->columns() : column.members,
                          fmt::format(" in '{}'", column.path));
  }
  if (names.empty()) return;
  const std::string missing =
      fmt::format("no line has the key {}{}", missing_columns(names, keys->spare), inside);
  if (inside.empty() && names.size() == columns.size() && !keys->spare.empty())
    throw Error(fmt::format("{}: no column matches: {}\n  hint: the first has {}", name(), missing,
                            excerpt(joined(keys->spare))));
  log_.warning(fmt::format("{}: {}, so every row has NULL or the DEFAULT there", name(), missing));
}

}  // namespace weir

#include "formats/json/json_lines_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/column_names.hpp"
#include "formats/json/json_keys.hpp"
#include "formats/utf8.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

constexpr std::uint64_t kMaxLoggedSkips = 5;

// Returns the path to the first nested object that has a key named like a column.
std::optional<std::string> path_to_columns(const JsonNode& object, const std::vector<Column>& columns) {
  for (const JsonNode* member = object.first(); member != object.next(); member = member->next()) {
    const JsonNode* inner = member->kind == Kind::Array && member->members != 0 ? member->first() : member;
    if (inner->kind != Kind::Object) continue;
    for (const JsonNode* each = inner->first(); each != inner->next(); each = each->next()) {
      if (std::ranges::find(columns, each->key, &Column::name) != columns.end())
        return std::string(member->key);
    }
    if (const auto path = inner == member ? path_to_columns(*inner, columns) : std::nullopt)
      return fmt::format("{}.{}", member->key, *path);
  }
  return std::nullopt;
}

}  // namespace

JsonLinesReader::JsonLinesReader(ByteReader& file, const std::string& name, RowLayout layout, Log& log,
                                 const TextOptions& options)
    : RowReader(file, name, options, DecimalPoints::Trusted),
      layout_(std::move(layout)),
      log_(log),
      root_(options.root),
      refuses_misspellings_(options.refuses_misspellings),
      reports_unmatched_(options.reports_unmatched),
      messages_(buffer(), options) {}

const std::byte* JsonLinesReader::read_row(Arena& arena) {
  messages_.set_is_looking_ahead(is_looking_ahead());
  while (const JsonMessages::Message* message = messages_.next()) {
    start_row({message->line, message->element}, message->raw);
    const Arena::RewindPoint before = arena.rewind_point();
    std::byte* row = arena.allocate(layout_.size());
    std::memset(row, 0, layout_.size());
    const bool is_row = read(*message, row, arena);
    if (refuses_misspellings_) check_keys(*message);
    if (!is_row) {
      arena.rewind(before);
      skip(*message);
      continue;
    }
    if (!messages_.is_whole_line()) {
      forget_shape();
    } else if (faults().empty() && wants_shape()) {
      learn_shape(*message);
    }
    keep_strings(layout_, row, arena);
    return row;
  }
  if (at_end() && !is_looking_ahead() && !std::exchange(has_reported_, true)) report_end();
  return nullptr;
}

// Live input has no end at which to report its skipped messages.
void JsonLinesReader::skip(const JsonMessages::Message& message) {
  values().clear_faults();
  if (is_looking_ahead() || ++without_columns_ > kMaxLoggedSkips || !is_live()) return;
  log_.warning(fmt::format("{}: skipped a message in which no key is a column: {}", name(),
                           excerpt(as_utf8(message.raw))));
}

// Fails if the line lacks a table's column and also has an unknown key, which suggests a misspelling. A shape
// is learnt only from a line that has passed this check, so the lines that have it need none.
void JsonLinesReader::check_keys(const JsonMessages::Message& message) {
  const KeyMismatch mismatch = values().take_key_mismatch();
  if (mismatch.missing_column == nullptr || !mismatch.unknown_key) return;
  buffer().fail(message.line.line,
                fmt::format("the line lacks the table's column '{}' and has the unknown key '{}'",
                            mismatch.missing_column->path, excerpt(*mismatch.unknown_key)),
                kMisspellingHint);
}

// The line is valid JSON. If it has no escapes, its keys and values have the same lengths in the raw text as
// in the parsed nodes, which is how they are located.
void JsonLinesReader::learn_shape(const JsonMessages::Message& message) {
  std::string_view rest = message.raw;
  if (rest.find('\\') != std::string_view::npos) return;
  const std::vector<Column>& columns = layout_.columns();
  std::vector<LineShape::Value> shape;
  for (const JsonNode* member = message.object->first(); member != message.object->next();
       member = member->next()) {
    if (member->kind == Kind::Array || member->kind == Kind::Object) return;
    const auto match = values().keys_for(columns).find(member->key);
    const Column* column = match ? &columns[match->column] : nullptr;
    if (match && (!match->is_exact || column->type.is_nested())) return;
    const std::size_t start = rest.find_first_not_of(": \t", rest.find('"') + member->key.size() + 2);
    shape.push_back({std::string(rest.substr(0, start)), column});
    rest.remove_prefix(rest[start] == '"' ? start + member->text.size() + 2
                                          : rest.find_first_of(",} \t", start));
  }
  if (std::ranges::any_of(shape, [](const LineShape::Value& value) { return value.column != nullptr; }))
    expect_shape(layout_, std::nullopt, shape, std::string(rest));
}

bool JsonLinesReader::read(const JsonMessages::Message& message, std::byte* row, Arena& arena) {
  if (message.object != nullptr) {
    if (values().read_object(*message.object, layout_.columns(), row, arena) || layout_.columns().empty())
      return true;
    if (reports_unmatched_) return false;
    look_for_root(*message.object);
    return !faults().empty();
  }
  for (const Column& column : layout_.columns()) column.write(row, {});
  if (is_utf8(message.raw)) {
    row_faults().add(RejectCode::Unreadable, fmt::format("the line is not a JSON object: {}", message.fault));
  } else {
    values().add_ambiguity(Ambiguity::of_encoding("the line has bytes that are not UTF-8"));
  }
  return true;
}

void JsonLinesReader::look_for_root(const JsonNode& object) {
  if (is_live() && faults().empty()) return;
  if (!is_from_network() && values().keys_seen(layout_.columns())->was_any_seen()) return;
  const auto path = path_to_columns(object, layout_.columns());
  if (!path) return;
  values().clear_faults();
  values().add_ambiguity(
      {fmt::format("no column matches a key of the line, but some match inside '{}'", excerpt(*path)),
       fmt::format(R"(give the option root = "{}")", excerpt(root_.empty() ? *path : root_ + "." + *path))});
}

void JsonLinesReader::report_end() {
  if (messages_.skipped() != 0) {
    const bool has_taken_any = values().keys_seen(layout_.columns()) != nullptr;
    log_.write(
        has_taken_any ? Log::Level::Info : Log::Level::Warning,
        fmt::format("{}: skipped {}{} by root or match", name(), counted(messages_.skipped(), "message"),
                    has_taken_any ? "" : ", which is all of them,"));
  }
  report_missing_keys(layout_.columns(), "");
  if (without_columns_ != 0)
    log_.warning(fmt::format("{}: skipped {} in which no key is a column", name(),
                             counted(without_columns_, "message")));
}

void JsonLinesReader::report_missing_keys(const std::vector<Column>& columns, const std::string& inside) {
  std::vector<std::string> names;
  const JsonKeys* keys = values().keys_seen(columns);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    if (keys != nullptr && !keys->was_seen(i)) names.push_back(column.name);
    if (column.type.is_nested())
      report_missing_keys(column.elements ? column.elements->columns() : column.members,
                          fmt::format(" in '{}'", column.path));
  }
  if (names.empty()) return;
  const std::string missing =
      fmt::format("no line has the key {}{}", missing_columns(names, keys->unknown_keys()), inside);
  if (inside.empty() && names.size() == columns.size() && !keys->unknown_keys().empty())
    throw Error(fmt::format("{}: no column matches: {}\n  hint: the lines have {}", name(), missing,
                            excerpt(joined(keys->unknown_keys()))));
  log_.warning(fmt::format("{}: {}, so every row has NULL or the DEFAULT there", name(), missing));
}

}  // namespace weir

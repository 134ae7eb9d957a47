#include "formats/value_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/base64.hpp"
#include "formats/decimal_text.hpp"
#include "formats/time_pattern.hpp"
#include "formats/utf8.hpp"
#include "formats/value_text.hpp"
#include "schema/constraints.hpp"
#include "schema/packed_list.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

std::optional<std::int32_t> parse_int(std::string_view text) {
  const auto value = parse_long(text);
  if (!value || !std::in_range<std::int32_t>(*value)) return std::nullopt;
  return static_cast<std::int32_t>(*value);
}

std::optional<Nanos> parse_time(std::string_view text, const std::string& pattern) {
  if (pattern.empty()) return parse_timestamp(text);
  if (const auto time = parse_time_by_pattern(text, pattern)) return time;
  // What Weir writes, it must read back.
  return text.ends_with('Z') ? parse_iso_time(text) : std::nullopt;
}

template <class T>
bool store(const std::optional<T>& value, Place place, std::byte* row) {
  if (value) place.store(row, *value);
  return value.has_value();
}

bool store(const std::optional<std::string_view>& bytes, Place place, std::byte* row) {
  if (bytes) place.store(row, Text::of(*bytes));
  return bytes.has_value();
}

std::string_view shown(const JsonNode& value) {
  return value.kind == Kind::Array ? "[...]" : value.kind == Kind::Object ? "{...}" : value.text;
}

}  // namespace

void ValueReader::read_text(std::string_view text, const Column& column, std::byte* row, Arena& arena) {
  const Place place = column.place;
  place.set_null(row, false);
  bool is_read = false;
  switch (column.type.kind()) {
    case Type::Null: break;
    case Type::Bool: is_read = store(parse_bool(text), place, row); break;
    case Type::Int: is_read = store(parse_int(text), place, row); break;
    case Type::Long: is_read = store(parse_long(text), place, row); break;
    case Type::Decimal: is_read = read_decimal(text, column, row); break;
    case Type::Double: is_read = store(parse_double(text), place, row); break;
    case Type::Timestamp: is_read = store(parse_time(text, column.time_pattern), place, row); break;
    case Type::Interval: is_read = store(parse_interval(text), place, row); break;
    case Type::Blob: is_read = store(parse_base64(text, arena), place, row); break;
    case Type::String:
      place.store(row, Text::of(text));
      is_read = is_utf8(text);
      if (is_read && column.type.limit() != 0) meets_constraints(column, row, &faults_);
      break;
    case Type::Tuple:
    case Type::List: return read_embedded_json(text, column, row, arena);
  }
  if (!is_read) add_mistyped(column, row, text);
}

bool ValueReader::read_decimal(std::string_view text, const Column& column, std::byte* row) {
  const auto number = DecimalText::parse(text);
  if (!number) return false;
  if (const auto units = number->units(column.type)) {
    column.store_decimal(row, *units);
  } else {
    column.place.set_null(row, true);
    faults_.add_too_long(column, text);
  }
  return true;
}

void ValueReader::leave_out(const Column& column, std::byte* row) {
  column.write(row, column.default_value);
  if (!column.is_optional()) faults_.add_null(column);
}

void ValueReader::add_unreadable(const Column& column, std::byte* row, std::string_view fault,
                                 std::string_view text) {
  column.write(row, {});
  faults_.add(RejectCode::Unreadable,
              fmt::format("column '{}' {} '{}'", column.path, fault, excerpt(as_utf8(text))));
}

void ValueReader::add_mistyped(const Column& column, std::byte* row, std::string_view text) {
  if (!is_utf8(text))
    return add_unreadable(column, row,
                          "has bytes that are not UTF-8, the only encoding supported yet:", text);
  std::string form = column.type == Type::Blob ? ", in base64" : column.type.is_nested() ? ", in JSON" : "";
  if (!column.time_pattern.empty()) form = ", written " + excerpt(column.time_pattern);
  add_unreadable(column, row, fmt::format("must be of type {}{}, but is", column.type.name(), form), text);
}

void ValueReader::read_embedded_json(std::string_view text, const Column& column, std::byte* row,
                                     Arena& arena) {
  const JsonNode* value = embedded_json_.parse(text);
  if (value == nullptr) return add_mistyped(column, row, text);
  read_json(*value, column, row, arena);
}

void ValueReader::read_json(const JsonNode& value, const Column& column, std::byte* row, Arena& arena) {
  const Type& type = column.type;
  if (value.kind == Kind::Null) return column.not_null ? leave_out(column, row) : column.write(row, {});
  if (value.kind == Kind::Array && type == Type::List) return read_list(value, column, row, arena);
  if (value.kind == Kind::Object && type == Type::Tuple) {
    column.place.set_null(row, false);
    return read_object(value, column.members, row, arena);
  }
  const bool is_scalar = value.kind != Kind::Array && value.kind != Kind::Object;
  if (!is_scalar || type.is_nested() || (type == Type::Blob && value.kind != Kind::String))
    return add_mistyped(column, row, shown(value));
  const std::string_view text = type.is_bytes() ? value.text : trimmed(value.text);
  if (text.empty() && !type.is_bytes()) return leave_out(column, row);
  read_text(text, column, row, arena);
}

void ValueReader::read_object(const JsonNode& object, const std::vector<Column>& columns, std::byte* row,
                              Arena& arena) {
  KeysSeen& keys = keys_for(object, columns);
  const std::size_t first = has_key_.size();
  has_key_.resize(first + columns.size());
  std::size_t next = 0;
  for (const JsonNode* member = object.first(); member != object.next(); member = member->next()) {
    std::size_t index = next;
    if (index == columns.size() || columns[index].name != member->key) {
      const auto found = keys.column_by_name.find(member->key);
      if (found == keys.column_by_name.end()) continue;
      index = found->second;
    }
    next = index + 1;
    keys.has_come[index] = true;
    char& times = has_key_[first + index];
    if (times == 0) {
      times = 1;
      read_json(*member, columns[index], row, arena);
    } else if (std::exchange(times, 2) == 1) {
      add_unreadable(columns[index], row, "has a second value:", shown(*member));
    }
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (has_key_[first + i] == 0) leave_out(columns[i], row);
  }
  has_key_.resize(first);
}

ValueReader::KeysSeen& ValueReader::keys_for(const JsonNode& object, const std::vector<Column>& columns) {
  const auto [known, is_new] = keys_.try_emplace(columns.data());
  KeysSeen& keys = known->second;
  if (!is_new) return keys;
  for (std::size_t i = 0; i < columns.size(); ++i) keys.column_by_name.emplace(columns[i].name, i);
  keys.has_come.resize(columns.size());
  for (const JsonNode* member = object.first(); member != object.next() && keys.spare.size() < kMostColumns;
       member = member->next()) {
    if (!keys.column_by_name.contains(member->key)) keys.spare.emplace_back(member->key);
  }
  return keys;
}

const ValueReader::KeysSeen* ValueReader::keys_seen(const std::vector<Column>& columns) const {
  const auto found = keys_.find(columns.data());
  return found == keys_.end() ? nullptr : &found->second;
}

// A list is one column, so its first bad element stands for all of them.
void ValueReader::read_list(const JsonNode& array, const Column& column, std::byte* row, Arena& arena) {
  const RowLayout& layout = *column.elements;
  const std::size_t size = array.members * layout.size();
  const std::size_t faults_before = faults_.count();
  column.place.set_null(row, true);
  // The arena also has the lists inside this one, and the row's earlier ones.
  if (arena.used() + size <= kLargestList) {
    std::byte* const rows = arena.allocate(size);
    std::byte* element = rows;
    for (const JsonNode* value = array.first(); value != array.next(); value = value->next()) {
      std::memset(element, 0, layout.size());
      read_json(*value, layout[0], element, arena);
      if (faults_.count() != faults_before) return;
      element += layout.size();
    }
    if (const auto list = pack_list(layout, ElementRows{rows, layout.size()}, 0, array.members, arena)) {
      column.place.set_null(row, false);
      return column.place.store(row, *list);
    }
  }
  faults_.add(RejectCode::TooLong, fmt::format("column '{}': {}", column.path, kListTooLarge));
}

std::optional<Value> parse_value(std::string_view text, const Field& field) {
  const RowLayout layout({field});
  std::vector<std::byte> row(layout.size());
  Arena arena;
  ColumnFaults faults;
  ValueReader reader(faults);
  reader.read_text(text, layout[0], row.data(), arena);
  return faults.empty() ? std::optional(layout[0].read(row.data())) : std::nullopt;
}

}  // namespace weir

// The part of ValueReader that reads JSON values.
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/json/json_keys.hpp"
#include "formats/value_reader.hpp"
#include "schema/packed_list.hpp"

namespace weir {
namespace {

using Kind = JsonNode::Kind;

std::string_view json_excerpt(const JsonNode& value) {
  return value.kind == Kind::Array ? "[...]" : value.kind == Kind::Object ? "{...}" : value.text;
}

}  // namespace

void ValueReader::read_json(const JsonNode& value, const Column& column, std::byte* row, Arena& arena) {
  const Type& type = column.type;
  if (value.kind == Kind::Null) return read_null(column, row);
  if (value.kind == Kind::Array && type == Type::List) return read_list(value, column, row, arena);
  if (value.kind == Kind::Object && type == Type::Tuple) {
    column.place.set_null(row, false);
    read_object(value, column.members, row, arena);
    return;
  }
  if (value.kind == Kind::Array && type == Type::Tuple) return read_by_position(value, column, row, arena);
  const bool is_scalar = value.kind != Kind::Array && value.kind != Kind::Object;
  if (!is_scalar || type.is_nested() || (type == Type::Blob && value.kind != Kind::String))
    return add_mistyped(column, row, json_excerpt(value));
  // JSON has only one way to write a number, so no lenient parsing is needed.
  if (value.kind == Kind::Number && (type.is_number() || type == Type::Interval)) {
    if (!read_number(value.text, column, row)) add_mistyped(column, row, value.text);
    return;
  }
  const std::string_view text = type.is_bytes() ? value.text : trimmed(value.text);
  if (text.empty() && !type.is_bytes()) return write_default(column, row);
  read_text(text, column, row, arena);
}

// Exchanges write a level of a book as `[price, size]`, and some add more elements.
void ValueReader::read_by_position(const JsonNode& array, const Column& tuple, std::byte* row, Arena& arena) {
  if (array.members < tuple.members.size())
    return add_unreadable(tuple, row, "has more members than the array", trimmed(array.text));
  tuple.place.set_null(row, false);
  const JsonNode* element = array.first();
  for (const Column& member : tuple.members)
    read_json(*std::exchange(element, element->next()), member, row, arena);
}

inline void ValueReader::read_member(const JsonNode& member, const Column& column, std::size_t slot,
                                     std::byte* row, Arena& arena) {
  char& count = key_counts_[slot];
  if (count == 0) {
    count = 1;
    read_json(member, column, row, arena);
  } else if (std::exchange(count, 2) == 1) {
    add_unreadable(column, row, "has a second value:", json_excerpt(member));
  }
}

bool ValueReader::read_object(const JsonNode& object, const std::vector<Column>& columns, std::byte* row,
                              Arena& arena) {
  JsonKeys& keys = keys_for(columns);
  const std::size_t first = key_counts_.size();
  key_counts_.resize(first + columns.size());
  std::vector<LooseKey> loose_keys;
  std::size_t next = 0;
  for (const JsonNode* member = object.first(); member != object.next(); member = member->next()) {
    std::size_t index = next;
    if (index == columns.size() || columns[index].name != member->key) {
      const auto match = keys.find(member->key);
      if (!match) key_mismatch_.unknown_key = member->key;
      if (match && !match->is_exact) loose_keys.push_back({match->column, member});
      if (!match || !match->is_exact) continue;
      index = match->column;
    }
    next = index + 1;
    read_member(*member, columns[index], first + index, row, arena);
  }
  std::erase_if(loose_keys, [&](const LooseKey& key) {
    const bool has_exact_one = key_counts_[first + key.column] != 0;
    if (has_exact_one) key_mismatch_.unknown_key = key.member->key;
    if (has_exact_one && !is_from_network_) keys.exclude(key.member->key);
    return has_exact_one;
  });
  for (const auto& [column, member] : loose_keys)
    read_member(*member, columns[column], first + column, row, arena);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (key_counts_[first + i] != 0) {
      keys.record_seen(i);
    } else {
      write_default(columns[i], row);
      key_mismatch_.missing_column = &columns[i];
    }
  }
  key_counts_.resize(first);
  return next != 0 || !loose_keys.empty();
}

JsonKeys& ValueReader::keys_for(const std::vector<Column>& columns) {
  std::unique_ptr<JsonKeys>& keys = keys_[columns.data()];
  if (!keys) keys = std::make_unique<JsonKeys>(columns);
  return *keys;
}

const JsonKeys* ValueReader::keys_seen(const std::vector<Column>& columns) const {
  const auto found = keys_.find(columns.data());
  return found == keys_.end() ? nullptr : found->second.get();
}

// A list is one column, so only its first bad element is reported.
void ValueReader::read_list(const JsonNode& array, const Column& column, std::byte* row, Arena& arena) {
  const RowLayout& layout = *column.elements;
  const std::size_t size = array.members * layout.size();
  const std::size_t faults_before = faults_.count();
  column.place.set_null(row, true);
  // The limit counts the whole arena, which also holds the nested lists and the earlier lists of this row.
  if (arena.used() + size <= kMaxListBytes) {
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

}  // namespace weir

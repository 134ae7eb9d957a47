#pragma once

#include <map>
#include <unordered_map>

#include "base/arena.hpp"
#include "formats/json_parser.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// Reads text and JSON into the columns of a row, and checks their constraints. What cannot be read is left
/// NULL. The row borrows its strings from the text, and the rest from the arena.
class ValueReader {
 public:
  explicit ValueReader(ColumnFaults& faults) : faults_(faults) {}

  /// A list or a tuple is JSON here, and a tuple's strings are valid until the next call.
  void read_text(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  /// For a column that has no value: its DEFAULT, else NULL.
  void leave_out(const Column& column, std::byte* row);
  /// Keys match by exact name.
  void read_object(const JsonNode& object, const std::vector<Column>& columns, std::byte* row, Arena& arena);

  /// What the objects that were read for some columns have had.
  struct KeysSeen {
    std::unordered_map<std::string_view, std::size_t> column_by_name;
    std::vector<bool> has_come;
    /// Those of the first object that are no column's.
    std::vector<std::string> spare;
  };
  /// Null if there was none.
  const KeysSeen* keys_seen(const std::vector<Column>& columns) const;

  void add_unreadable(const Column& column, std::byte* row, std::string_view fault, std::string_view text);

 private:
  void add_mistyped(const Column& column, std::byte* row, std::string_view text);
  bool read_decimal(std::string_view text, const Column& column, std::byte* row);
  void read_embedded_json(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  void read_json(const JsonNode& value, const Column& column, std::byte* row, Arena& arena);
  void read_list(const JsonNode& array, const Column& column, std::byte* row, Arena& arena);
  KeysSeen& keys_for(const JsonNode& object, const std::vector<Column>& columns);

  ColumnFaults& faults_;
  JsonParser embedded_json_;
  /// For the columns of each object that is being read, from the outermost on.
  std::vector<char> has_key_;
  std::map<const Column*, KeysSeen> keys_;
};

}  // namespace weir

#pragma once

#include <map>
#include <utility>

#include "base/memory/arena.hpp"
#include "formats/json/json_parser.hpp"
#include "formats/lenient/number_sniffer.hpp"
#include "formats/lenient/time_sniffer.hpp"
#include "schema/rejection.hpp"

namespace weir {

class JsonKeys;

struct UnreadColumn {
  const Column* column;
  /// For a doubt: what it is, and which option settles it.
  std::string advice = {};
};

/// Where the keys of a JSON message differ from the columns, also inside its tuples.
struct KeyMismatch {
  /// A column that has no key.
  const Column* missing_column = nullptr;
  /// A key that is no column's.
  std::optional<std::string_view> unknown_key = {};
};

/// Reads text and JSON into the columns of a row, and checks their constraints. What cannot be read is left
/// NULL. The row borrows its strings from the text, and the rest from the arena.
///
/// A value is first read as Weir would write it, and only if that fails as people spell it.
class ValueReader {
 public:
  /// Takes no other spellings.
  explicit ValueReader(ColumnFaults& faults);
  /// If points are trusted, `1.234` is read as it stands until a decimal comma has come.
  ValueReader(ColumnFaults& faults, const TextOptions& options, DecimalPoints points);
  ValueReader(const ValueReader&) = delete;
  ValueReader& operator=(const ValueReader&) = delete;
  ~ValueReader();

  /// A list or a tuple is JSON here, and a tuple's strings are valid until the next call.
  void read_text(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  /// For a column that has no value: its DEFAULT, else NULL.
  void leave_out(const Column& column, std::byte* row);
  /// Gives whether any of its keys is a column's.
  bool read_object(const JsonNode& object, const std::vector<Column>& columns, std::byte* row, Arena& arena);
  /// Of the objects that were read since the last call.
  KeyMismatch take_key_mismatch() { return std::exchange(key_mismatch_, {}); }
  JsonKeys& keys_for(const std::vector<Column>& columns);
  /// Null if no object was read for these columns.
  const JsonKeys* keys_seen(const std::vector<Column>& columns) const;

  void add_unreadable(const Column& column, std::byte* row, std::string_view fault, std::string_view text,
                      std::string_view advice = {});
  /// It is also a fault of the row.
  void add_doubt(Ambiguity ambiguity);
  /// Of the faults since they were last forgotten: the gravest doubt, and the columns that could not be read.
  const std::optional<Ambiguity>& doubt() const { return doubt_; }
  const std::vector<UnreadColumn>& unread_columns() const { return unread_columns_; }
  void forget_faults();

  // Whether times and numbers that are written as Weir writes them mean just that.
  bool has_time_options() const { return times_.has_options(); }
  bool takes_points_as_written() const { return numbers_.takes_points(); }

  /// Of a cell that is no column's.
  void learn_from(std::string_view text) { numbers_.learn_from(text); }
  /// Meanwhile it only learns how the text is written. Afterwards it has no slight doubts.
  void set_is_looking_ahead(bool is_looking_ahead);

 private:
  struct LooseKey {
    std::size_t column;
    const JsonNode* member;
  };

  bool read_plain(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  bool read_plain_time(std::string_view text, const Column& column, std::byte* row) const;
  bool read_decimal(std::string_view text, const Column& column, std::byte* row);
  void read_spelled(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  bool read_number(std::string_view plain, const Column& column, std::byte* row);
  void read_null(const Column& column, std::byte* row);
  void add_mistyped(const Column& column, std::byte* row, std::string_view text);
  void add_doubt_of(const Column& column, std::byte* row, std::string_view text, Ambiguity ambiguity);

  void read_json(const JsonNode& value, const Column& column, std::byte* row, Arena& arena);
  void read_list(const JsonNode& array, const Column& column, std::byte* row, Arena& arena);
  void read_member(const JsonNode& member, const Column& column, std::size_t slot, std::byte* row,
                   Arena& arena);

  ColumnFaults& faults_;
  bool is_strict_ = false;
  bool is_from_network_;
  NumberSniffer numbers_;
  TimeSniffer times_;
  std::optional<Ambiguity> doubt_;
  std::vector<UnreadColumn> unread_columns_;

  JsonParser embedded_json_;
  KeyMismatch key_mismatch_;
  /// For the columns of each object that is being read, from the outermost on.
  std::vector<char> key_counts_;
  std::map<const Column*, std::unique_ptr<JsonKeys>> keys_;
};

}  // namespace weir

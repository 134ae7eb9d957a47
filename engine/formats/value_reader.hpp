// Parses text and JSON values into the columns of a row, and checks their constraints.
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

struct UnreadableColumn {
  const Column* column;
  /// What the row has there, such as "has '1,234', whose comma...", with any option that would read it.
  std::string finding;
};

/// Where the keys of a JSON message differ from the columns, also inside its tuples.
struct KeyMismatch {
  /// A column that has no key.
  const Column* missing_column = nullptr;
  /// A key that matches no column.
  std::optional<std::string_view> unknown_key = {};
};

/// A value is first parsed strictly, as Weir would write it, and only if that fails leniently, as people
/// write it. Three kinds of value skip the strict parser, because it could accept them with the wrong
/// meaning: numbers with a point, until the file has shown its decimal mark; epochs before 1982; and all
/// times once `timezone` or `time_format` is given, or a header states a zone.
///
/// A column that cannot be read is left NULL. The row's strings point into the text, and its other data is in
/// the arena.
class ValueReader {
 public:
  /// Makes a strict reader, with no lenient fallback.
  explicit ValueReader(ColumnFaults& faults);
  /// Makes a lenient reader. If points are trusted, the point in `1.234` is a decimal point until a decimal
  /// comma has been seen.
  ValueReader(ColumnFaults& faults, const TextOptions& options, DecimalPoints points);
  ValueReader(const ValueReader&) = delete;
  ValueReader& operator=(const ValueReader&) = delete;
  ~ValueReader();

  /// The text of a list or a tuple is JSON. A tuple's strings are valid only until the next call.
  void read_text(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  /// Fills a column that has no value with its DEFAULT, else NULL. Records a fault if the column needs a
  /// value.
  void write_default(const Column& column, std::byte* row);
  /// Returns whether any key of the object matched a column.
  bool read_object(const JsonNode& object, const std::vector<Column>& columns, std::byte* row, Arena& arena);
  /// Returns and resets the mismatch in the objects that were read since the last call.
  KeyMismatch take_key_mismatch() { return std::exchange(key_mismatch_, {}); }
  JsonKeys& keys_for(const std::vector<Column>& columns);
  /// Returns the matcher of JSON keys for `columns`, or null if no object has been read for them.
  const JsonKeys* keys_seen(const std::vector<Column>& columns) const;

  void add_unreadable(const Column& column, std::byte* row, std::string_view fault, std::string_view text,
                      std::string_view advice = {});
  /// Records the ambiguity, and also adds it to the row's faults.
  void add_ambiguity(Ambiguity ambiguity);
  void add_column_ambiguity(const Column& column, std::byte* row, std::string_view text, Ambiguity ambiguity);
  /// Since the last `clear_faults`: the most serious ambiguity, and the columns that could not be read.
  const std::optional<Ambiguity>& ambiguity() const { return ambiguity_; }
  const std::vector<UnreadableColumn>& unreadable_columns() const { return unreadable_columns_; }
  void clear_faults();

  // The fast path uses these two to tell whether it may take strictly written times and numbers at face
  // value.
  bool has_time_options() const { return times_.has_options(); }
  bool takes_points_as_written() const { return numbers_.takes_points(); }

  void state_zone(const Column& column, StatedZone zone) { times_.state_zone(column, std::move(zone)); }
  /// Whether the text is a whole timestamp for the column.
  bool is_time(std::string_view text, const Column& column) {
    return times_.read(text, column).value.has_value();
  }

  /// Learns the decimal mark from a cell, even if no column uses that cell.
  void learn_from(std::string_view text) { numbers_.learn_from(text); }
  /// During a look-ahead the reader only learns how the file is written. After one, it reports no more
  /// `Slight` ambiguities.
  void set_is_looking_ahead(bool is_looking_ahead);

 private:
  struct LooseKey {
    std::size_t column;
    const JsonNode* member;
  };

  bool read_plain(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  bool read_plain_time(std::string_view text, const Column& column, std::byte* row) const;
  bool read_decimal(std::string_view text, const Column& column, std::byte* row);
  void read_lenient(std::string_view text, const Column& column, std::byte* row, Arena& arena);
  bool read_number(std::string_view plain, const Column& column, std::byte* row);
  void read_null(const Column& column, std::byte* row);
  void add_mistyped(const Column& column, std::byte* row, std::string_view text);

  void read_json(const JsonNode& value, const Column& column, std::byte* row, Arena& arena);
  void read_list(const JsonNode& array, const Column& column, std::byte* row, Arena& arena);
  void read_by_position(const JsonNode& array, const Column& tuple, std::byte* row, Arena& arena);
  void read_member(const JsonNode& member, const Column& column, std::size_t slot, std::byte* row,
                   Arena& arena);

  ColumnFaults& faults_;
  bool is_strict_ = false;
  bool is_from_network_;
  NumberSniffer numbers_;
  TimeSniffer times_;
  std::optional<Ambiguity> ambiguity_;
  std::vector<UnreadableColumn> unreadable_columns_;

  JsonParser embedded_json_;
  KeyMismatch key_mismatch_;
  /// For each column, how many keys have matched it, up to 2. It is a stack, with a run of counts for each
  /// open object, outermost first.
  std::vector<char> key_counts_;
  std::map<const Column*, std::unique_ptr<JsonKeys>> keys_;
};

}  // namespace weir

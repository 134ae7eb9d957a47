// Reads a JSON Lines file, or a JSON document, as the rows of a stream.
#pragma once

#include "base/log.hpp"
#include "formats/json/json_messages.hpp"
#include "formats/row_reader.hpp"

namespace weir {

/// Each message becomes a row, unless none of its keys is a column. At the end, the reader warns of the
/// columns that no message had, and throws an Error if no column matched at all.
class JsonLinesReader final : public RowReader {
 public:
  JsonLinesReader(ByteReader& file, const std::string& name, RowLayout layout, Log& log,
                  const TextOptions& options = {});

  std::uint64_t skipped() const override { return messages_.skipped() + without_columns_; }
  bool at_end() const override { return messages_.at_end(); }

 private:
  const std::byte* read_row(Arena& arena) override;
  void go_back_to(const RowPlace& place) override { messages_.go_back_to(place.line, place.element); }
  /// Returns false if the message is to be skipped.
  bool read(const JsonMessages::Message& message, std::byte* row, Arena& arena);
  void check_keys(const JsonMessages::Message& message);
  void learn_shape(const JsonMessages::Message& message);
  void look_for_root(const JsonNode& object);
  void skip(const JsonMessages::Message& message);
  void report_end();
  void report_missing_keys(const std::vector<Column>& columns, const std::string& inside);

  RowLayout layout_;
  Log& log_;
  std::string root_;
  bool refuses_misspellings_;
  bool reports_unmatched_;
  JsonMessages messages_;
  /// How many messages had no key that is a column.
  std::uint64_t without_columns_ = 0;
  bool has_reported_ = false;
};

}  // namespace weir

// Reads a JSON Lines file, or a JSON document, as the rows of a stream.
#pragma once

#include "base/log.hpp"
#include "formats/json/json_messages.hpp"
#include "formats/row_reader.hpp"

namespace weir {

/// Each message becomes a row. At the end, the reader warns of the columns that no message had, and throws an
/// Error if no column matched at all.
class JsonLinesReader final : public RowReader {
 public:
  JsonLinesReader(FileReader& file, const std::string& name, RowLayout layout, Log& log,
                  const TextOptions& options = {});

  std::uint64_t skipped() const override { return messages_.skipped(); }
  bool at_end() const override { return messages_.at_end(); }

 private:
  const std::byte* read_row(Arena& arena) override;
  void go_back_to(const RowPlace& place) override { messages_.go_back_to(place.line, place.element); }
  void read(const JsonMessages::Message& message, std::byte* row, Arena& arena);
  void check_keys(const JsonMessages::Message& message);
  void learn_shape(const JsonMessages::Message& message);
  void look_for_root(const JsonNode& object);
  void report_end();
  void report_missing_keys(const std::vector<Column>& columns, const std::string& inside);

  RowLayout layout_;
  Log& log_;
  std::string root_;
  bool refuses_misspellings_;
  JsonMessages messages_;
  bool has_reported_ = false;
};

}  // namespace weir

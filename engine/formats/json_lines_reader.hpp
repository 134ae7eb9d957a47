#pragma once

#include "base/log.hpp"
#include "formats/line_buffer.hpp"
#include "formats/row_reader.hpp"
#include "formats/value_reader.hpp"

namespace weir {

/// Each line that is not blank is one object. At the end it warns of the columns that no line had, and throws
/// an Error if that is all of them.
class JsonLinesReader final : public RowReader {
 public:
  JsonLinesReader(FileReader& file, const std::string& name, RowLayout layout, Log& log);

  const std::byte* next(Arena& arena) override;
  void fill() override { buffer_.fill(); }
  bool at_end() const override { return buffer_.at_end(); }

 private:
  std::pair<std::string_view, std::uint64_t> rest() override { return {buffer_.unread(), lines_ + 1}; }
  void read_line(std::string_view line, std::byte* row, Arena& arena);
  void report_missing_keys(const std::vector<Column>& columns, const std::string& inside) const;

  RowLayout layout_;
  Log& log_;
  LineBuffer buffer_;
  JsonParser parser_;
  ValueReader values_{row_faults()};
  std::uint64_t lines_ = 0;
  bool has_reported_ = false;
};

}  // namespace weir

// Writes each row as one line of JSON.
#pragma once

#include "formats/json/json_row.hpp"
#include "formats/row_formatter.hpp"

namespace weir {

class JsonLinesWriter final : public RowFormatter {
 public:
  explicit JsonLinesWriter(RowLayout layout, TimePrecision precision = {})
      : layout_(std::move(layout)), precision_(precision) {}

  void append_row(std::string& out, const std::byte* row) const override {
    append_json_object(out, layout_.columns(), row, precision_);
    out += '\n';
  }

 private:
  RowLayout layout_;
  TimePrecision precision_;
};

}  // namespace weir

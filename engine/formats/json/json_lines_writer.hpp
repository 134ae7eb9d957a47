// Writes each row as one line of JSON.
#pragma once

#include "formats/json/json_row.hpp"
#include "formats/row_formatter.hpp"

namespace weir {

class JsonLinesWriter final : public RowFormatter {
 public:
  explicit JsonLinesWriter(RowLayout layout) : layout_(std::move(layout)) {}

  void append_row(std::string& out, const std::byte* row) const override {
    append_json_object(out, layout_.columns(), row);
    out += '\n';
  }

 private:
  RowLayout layout_;
};

}  // namespace weir

// The interface for writing rows as lines of text, and its implementation for JSON Lines.
#pragma once

#include <string>

#include "formats/json/json_row.hpp"

namespace weir {

class RowFormatter {
 public:
  virtual ~RowFormatter() = default;

  virtual void append_header(std::string& /*out*/) const {}
  virtual void append_row(std::string& out, const std::byte* row) const = 0;
};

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

// The interface for writing rows as lines of text.
#pragma once

#include <cstddef>
#include <string>

namespace weir {

class RowFormatter {
 public:
  virtual ~RowFormatter() = default;

  virtual void append_header(std::string& /*out*/) const {}
  virtual void append_row(std::string& out, const std::byte* row) const = 0;
};

}  // namespace weir

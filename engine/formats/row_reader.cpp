#include "formats/row_reader.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir {

bool RowReader::give_up_rest() {
  const auto [text, line] = rest();
  if (trimmed(text).empty()) return false;
  start_row(line, text);
  faults_.add(RejectCode::Unreadable, "the text breaks off in the middle of this row");
  return true;
}

RowOrigin RowReader::origin() {
  origin_source_.clear();
  append_as_utf8(origin_source_, name_);
  fmt::format_to(std::back_inserter(origin_source_), ":{}", line_);
  origin_raw_.clear();
  append_as_utf8(origin_raw_, raw_);
  return {origin_source_, origin_raw_};
}

}  // namespace weir

// Reads a block of plain CSV lines one column at a time, with AVX2. A column's cells then share one tight
// loop, which has no branch on their types or lengths.
#pragma once

#include <vector>

#include "formats/line_shape.hpp"

namespace weir {

/// It takes only lines that its LineShape would take, and stops at any cell from which the reader might learn
/// something. So the rows may be dropped, and their lines read again.
class PlainBlock {
 public:
  static constexpr std::size_t kMaxRows = 256;

  /// Whether this processor has the instructions, and the shape is CSV.
  static bool can_read(const LineShape& shape);
  explicit PlainBlock(LineShape& shape) : shape_(shape) {}

  /// Rows that lie next to each other in memory.
  struct Rows {
    const std::byte* first = nullptr;
    std::size_t count = 0;
  };
  /// Reads the leading plain lines of a LineBuffer, up to `max_rows` of them.
  Rows read(std::string_view lines, std::size_t max_rows, Arena& arena);
  /// Returns the size of the lines of the first `rows` rows that `read` has returned.
  /// The next block is shorter if these were not all of its lines.
  std::size_t take(std::size_t rows);

 private:
  /// One column of the block.
  struct Cells;
  static constexpr std::size_t kMinBytes = 256;
  static constexpr std::size_t kMaxBytes = 8192;

  /// Fills `starts_`, and returns the number of boundaries.
  std::size_t find_starts(std::string_view text);
  /// These return how many of the leading cells they have read.
  std::size_t read_column(LineShape::Step& step, const Cells& cells, Arena& arena);
  template <class Read>
  std::size_t read_cells(LineShape::Step& step, Cells cells, Read read);

  LineShape& shape_;
  /// The offset of the block's first byte, and of the byte after each of its boundaries.
  std::vector<std::uint16_t> starts_;
  /// The boundaries in each line: one for each cell, and one more for CRLF.
  std::size_t stride_ = 0;
  std::size_t lines_ = 0;
  /// How much text the next block spans. It follows the runs of plain lines, which bounds the wasted work.
  std::size_t bytes_ = kMinBytes;
};

}  // namespace weir

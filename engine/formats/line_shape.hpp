// The fast path of the CSV and JSON Lines readers, for lines that all have the same values in the same
// places, as programs write them.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/cell_boundaries.hpp"
#include "formats/value_reader.hpp"

namespace weir {

/// The layout that a reader has learnt from a file's lines. A line that has this shape is parsed in a single
/// pass, straight into a row. Any other line is left to the general reader.
class LineShape {
 public:
  struct Value {
    /// For JSON, the fixed text between the previous value and this one.
    std::string before;
    /// The column that receives the value, or null if the value is skipped.
    const Column* column;
  };

  /// The shape is CSV if it has a `delimiter`, and otherwise JSON. `after` is the fixed text that ends a JSON
  /// line. No column may be a tuple, or appear in `values` twice.
  LineShape(const RowLayout& layout, std::optional<char> delimiter, const std::vector<Value>& values,
            const std::string& after, ValueReader& reader, const ColumnFaults& faults);

  /// Fills the row from the first of a LineBuffer's lines, and returns that line's size. Returns 0 if the
  /// line has another shape or any fault. It is not an optional because g++ would return that through memory,
  /// and stall on it.
  std::size_t read(std::string_view lines, std::byte* row, Arena& arena);

 private:
  friend class PlainBlock;

  enum class Kind : std::uint8_t { Skipped, Text, Integer, Double, Decimal, Time, Other };
  /// Fixed text that the line must have, as 8-byte words and their masks.
  struct Literal {
    explicit Literal(std::string_view text);
    /// Returns the position after the literal if it is at `at`, and otherwise null.
    const char* match(const char* at) const;

    std::size_t size;
    std::vector<std::array<std::uint64_t, 2>> words;
  };
  struct Step {
    Literal before;
    Kind kind;
    const Column* column;
    Place place;
    /// Caches the previous timestamp's text up to its minutes, and the time that this text stands for.
    std::array<std::uint64_t, 2> minute_text{};
    Nanos minute = kNoTime;
  };

  static Kind kind_for(const Column* column, const ValueReader& reader);
  /// Reads a number, a timestamp, a bool or an empty cell, if it has a form that teaches the reader nothing.
  bool read_plain_cell(Step& step, std::string_view cell, std::byte* row);
  bool read_empty_cell(const Step& step, std::byte* row);
  bool read_cell(Step& step, const char* at, const char* end, std::byte* row, Arena& arena);
  // The next three return the position after the value, or null if the fast path cannot read it.
  const char* read_json_value(Step& step, const char* at, std::byte* row, Arena& arena);
  const char* read_number(const Step& step, const char* at, std::byte* row) const;
  static const char* read_time(Step& step, const char* at, std::byte* row);
  bool read_text(const Step& step, std::string_view text, std::byte* row, Arena& arena);

  const RowLayout& layout_;
  std::optional<char> delimiter_;
  BoundaryFinder find_boundaries_ = boundary_finders().front();
  std::vector<Step> steps_;
  Literal after_;
  std::vector<std::byte> default_row_;
  bool has_borrowed_defaults_;
  ValueReader& reader_;
  const ColumnFaults& faults_;
};

/// Exponential backoff: a reader tries the fast path less and less often while its lines do not fit.
class ShapeBackoff {
 public:
  bool is_due() {
    if (remaining_ != 0) --remaining_;
    return remaining_ == 0;
  }
  /// Whether the next call of `is_due` will return false.
  bool is_paused() const { return remaining_ > 1; }
  void record_hit() {
    remaining_ = 0;
    pause_ = 1;
  }
  void record_miss() {
    remaining_ = pause_;
    pause_ = std::min(2 * pause_, kMaxPause);
  }

 private:
  static constexpr unsigned kMaxPause = 256;

  unsigned pause_ = 1;
  unsigned remaining_ = 0;
};

}  // namespace weir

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

/// The quick way through the lines that a program has written, which all have the same values in the same
/// places. It reads one in a single pass, with no cells in between, and leaves anything unusual to its
/// reader.
class LineShape {
 public:
  struct Value {
    /// The text since the value before.
    std::string before;
    /// Null if it is passed over.
    const Column* column;
  };

  /// Of JSON, if it has no delimiter. `after` ends the line. The columns must be no tuples, and each may have
  /// only one value.
  LineShape(const RowLayout& layout, std::optional<char> delimiter, const std::vector<Value>& values,
            const std::string& after, ValueReader& reader, const ColumnFaults& faults);

  /// Fills the row from the first of a LineBuffer's lines, and gives its size. That is 0 if it has another
  /// shape, or any fault: g++ would return an optional through memory, and stall on it.
  std::size_t read(std::string_view lines, std::byte* row, Arena& arena);

 private:
  enum class Kind : std::uint8_t { Skipped, Text, Integer, Double, Decimal, Time, Other };
  /// Text that must be there, as words and their masks.
  struct Literal {
    explicit Literal(std::string_view text);
    /// Gives what follows it, or null.
    const char* pass(const char* at) const;

    std::size_t size;
    std::vector<std::array<std::uint64_t, 2>> words;
  };
  struct Step {
    Literal before;
    Kind kind;
    const Column* column;
    Place place;
    /// The latest time's text up to its minute, and what that stands for.
    std::array<std::uint64_t, 2> minute_text{};
    Nanos minute = kNoTime;
  };

  static Kind kind_for(const Column* column, const ValueReader& reader);
  bool read_cell(Step& step, const char* at, const char* end, std::byte* row, Arena& arena);
  // Each gives what follows the value, or null.
  const char* read_json_value(Step& step, const char* at, std::byte* row, Arena& arena);
  const char* read_number(const Step& step, const char* at, std::byte* row) const;
  static const char* read_time(Step& step, const char* at, std::byte* row);
  bool read_text(const Step& step, std::string_view text, std::byte* row, Arena& arena);

  const RowLayout& layout_;
  std::optional<char> delimiter_;
  BoundaryFinder find_stops_ = stop_finders().front();
  std::vector<Step> steps_;
  Literal after_;
  std::vector<std::byte> default_row_;
  bool has_borrowed_defaults_;
  ValueReader& reader_;
  const ColumnFaults& faults_;
};

/// Has a reader try a shape less and less often, while its lines do not have it.
class ShapeBackoff {
 public:
  bool is_due() {
    if (rest_ != 0) --rest_;
    return rest_ == 0;
  }
  void note_hit() {
    rest_ = 0;
    pause_ = 1;
  }
  void note_miss() {
    rest_ = pause_;
    pause_ = std::min(2 * pause_, kLongestPause);
  }

 private:
  static constexpr unsigned kLongestPause = 256;

  unsigned pause_ = 1;
  unsigned rest_ = 0;
};

}  // namespace weir

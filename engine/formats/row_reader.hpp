// The base class of the readers that turn a text file into the rows of a stream.
#pragma once

#include <string>
#include <utility>

#include "formats/csv/plain_block.hpp"
#include "formats/line_buffer.hpp"
#include "formats/line_shape.hpp"

namespace weir {

/// When a row cannot be read without a guess, the reader looks ahead. The later rows may resolve the
/// ambiguity, or show that the row is an outlier, which is then rejected. Otherwise the whole file needs an
/// option, and the reader throws an Error. Live input and input from the network get no look-ahead: each
/// ambiguous row is rejected at once.
class RowReader {
 public:
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  virtual ~RowReader() = default;

  /// Returns the next row, allocated in `arena` with its strings. Returns null if more bytes are needed, or
  /// at the end. Throws an Error if the rest of the file cannot be read.
  const std::byte* next(Arena& arena) {
    if (wanted_bytes_ != 0) [[unlikely]]
      return read_waiting_row(arena);
    if (const std::byte* row = shape_ && backoff_.is_due() ? read_by_shape(arena) : nullptr) return row;
    const std::byte* row = read_row(arena);
    if (row != nullptr && values_.ambiguity()) [[unlikely]]
      return resolve_ambiguity(row, arena);
    has_read_clear_row_ |= row != nullptr;
    return row;
  }
  /// Reads ahead up to `max_rows` rows that have no faults, if that is faster than `next`. They are not
  /// consumed: unless there are none, `take_block` must be called next.
  PlainBlock::Rows peek_block(std::size_t max_rows, Arena& arena) {
    return block_ && !backoff_.is_paused() && block_backoff_.is_due() ? read_block(max_rows, arena)
                                                                      : PlainBlock::Rows{};
  }
  /// Consumes the first `rows` rows of the block.
  void take_block(std::size_t rows);

  /// What is wrong with the latest row, if anything. The columns that could not be read are NULL in it.
  const ColumnFaults& faults() const { return faults_; }
  const std::vector<UnreadableColumn>& unreadable_columns() const { return values_.unreadable_columns(); }
  const std::optional<Ambiguity>& ambiguity() const { return values_.ambiguity(); }
  /// The location and raw text of the latest row. They are valid until the next call of any other function.
  RowOrigin origin();
  std::uint64_t line() const { return place_.line.line; }

  /// Reads until the header has been parsed. If this is not called, `next` parses the header, and may throw
  /// for it.
  virtual void await_header() {}
  /// For input that breaks off: returns whether an incomplete row is buffered. If so, that text becomes the
  /// latest row, with the fault that it is unreadable.
  bool reject_rest();
  /// How many messages the options `root` and `match` have filtered out, or had no key that is a column.
  virtual std::uint64_t skipped() const { return 0; }

  /// Reads from the file once. Call it only after `next` has returned null, and not at the end.
  void fill() { buffer_.fill(); }
  virtual bool at_end() const { return buffer_.at_end(); }

 protected:
  /// Where a row starts. A line of JSON may hold several.
  struct RowPlace {
    LineBuffer::Position line;
    std::uint32_t element = 0;
  };

  RowReader(ByteReader& file, std::string name, const TextOptions& options, DecimalPoints points);

  const std::string& name() const { return buffer_.name(); }
  LineBuffer& buffer() { return buffer_; }
  ValueReader& values() { return values_; }
  ColumnFaults& row_faults() { return faults_; }
  bool is_live() const { return is_live_; }
  bool is_from_network() const { return is_from_network_; }
  bool is_looking_ahead() const { return is_looking_ahead_; }

  void start_row(const RowPlace& place, std::string_view raw) {
    place_ = place;
    raw_ = raw;
    if (!faults_.empty()) values_.clear_faults();
  }

  /// Turns on the fast path. Lines of this shape then bypass `read_row`, so the subclass must have no rows
  /// pending.
  void expect_shape(const RowLayout& layout, std::optional<char> delimiter,
                    const std::vector<LineShape::Value>& values, const std::string& after = {}) {
    shape_.emplace(layout, delimiter, values, after, values_, faults_);
    block_.reset();
    if (PlainBlock::can_read(*shape_)) block_.emplace(*shape_);
    row_size_ = layout.size();
  }
  void forget_shape() {
    block_.reset();
    shape_.reset();
  }
  /// Whether the subclass should learn a shape from the current line: the fast path has just missed, or there
  /// is no shape and the backoff has run out.
  bool wants_shape();
  virtual void go_back_to(const RowPlace& place) { buffer_.go_back_to(place.line); }

 private:
  struct Tally {
    std::size_t clear_rows = 0;
    std::size_t ambiguous_rows = 0;
  };

  /// The general reader, which takes any line. Returns null if more bytes are needed, or at the end.
  virtual const std::byte* read_row(Arena& arena) = 0;

  PlainBlock::Rows read_block(std::size_t max_rows, Arena& arena);
  const std::byte* read_by_shape(Arena& arena);
  const std::byte* resolve_ambiguity(const std::byte* row, Arena& arena);
  const std::byte* read_waiting_row(Arena& arena);
  const std::byte* read_after_look_ahead(std::size_t reach, Arena& arena);
  Tally look_ahead(std::size_t bytes);
  bool is_outlier(const Ambiguity& ambiguity, const Tally& ahead) const;

  LineBuffer buffer_;
  ColumnFaults faults_;
  ValueReader values_;
  std::optional<LineShape> shape_;
  ShapeBackoff backoff_;
  std::optional<PlainBlock> block_;
  ShapeBackoff block_backoff_;
  std::size_t row_size_ = 0;
  bool has_missed_shape_ = false;
  bool is_live_;
  bool is_from_network_;
  bool is_looking_ahead_ = false;
  bool has_read_clear_row_ = false;
  /// How many bytes must be buffered before an ambiguous row can look ahead. It is 0 if no row is waiting.
  std::size_t wanted_bytes_ = 0;

  RowPlace place_;
  std::string_view raw_;
  std::string origin_source_;
  std::string origin_raw_;
};

}  // namespace weir

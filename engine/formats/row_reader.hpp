#pragma once

#include <string>
#include <utility>

#include "formats/line_buffer.hpp"
#include "formats/line_shape.hpp"

namespace weir {

/// Reads a text file as the rows of a stream.
///
/// At a row that cannot be read without a guess, it looks ahead. The rows there may settle the doubt, or show
/// that the row is a stray one, which is rejected. Otherwise the whole text needs an option, and it stops.
/// A live text, or one from the network, has each such row rejected at once.
class RowReader {
 public:
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  virtual ~RowReader() = default;

  /// The next row, which is in `arena` with its strings. Null if it wants more bytes, or is at the end.
  /// Throws an Error if the rest cannot be read.
  const std::byte* next(Arena& arena) {
    if (wanted_bytes_ != 0 && !buffer_.has_at_hand(wanted_bytes_)) return nullptr;
    if (const std::byte* row = shape_ && trials_.is_due() ? read_by_shape(arena) : nullptr) return row;
    const std::byte* row = read_row(arena);
    if (row != nullptr && values_.doubt()) [[unlikely]]
      return settle_doubt(row, arena);
    has_read_clear_row_ |= row != nullptr;
    return row;
  }
  /// Why the latest row does not fit, if it does not. Then what could not be read is NULL in it.
  const ColumnFaults& faults() const { return faults_; }
  const std::vector<UnreadColumn>& unread_columns() const { return values_.unread_columns(); }
  const std::optional<Ambiguity>& doubt() const { return values_.doubt(); }
  /// Of the latest row, and valid until the next call of any other function.
  RowOrigin origin();

  /// Reads until it has what comes before the rows. Otherwise `next` sees to that, and may throw for it.
  virtual void await_header() {}
  /// Gives whether there is text that is no row yet. That is then the latest row, and unreadable.
  bool give_up_rest();
  /// The messages that options have told it to pass over.
  virtual std::uint64_t skipped() const { return 0; }

  /// Reads from the file once. Call it only after `next` has given null, and not at the end.
  void fill() { buffer_.fill(); }
  virtual bool at_end() const { return buffer_.at_end(); }

 protected:
  /// Where a row starts. A line of JSON may hold several.
  struct RowPlace {
    LineBuffer::Position line;
    std::uint32_t element = 0;
  };

  RowReader(FileReader& file, std::string name, const TextOptions& options, DecimalPoints points);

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
    if (!faults_.empty()) values_.forget_faults();
  }

  /// Lines of that shape are then read without `read_row`, which must have no row in hand.
  void expect_shape(const RowLayout& layout, std::optional<char> delimiter,
                    const std::vector<LineShape::Value>& values, const std::string& after = {}) {
    shape_.emplace(layout, delimiter, values, after, values_, faults_);
    row_size_ = layout.size();
  }
  void forget_shape() { shape_.reset(); }
  /// Whether it has just tried its shape in vain, or has none and may look for one again.
  bool wants_shape();
  virtual void go_back_to(const RowPlace& place) { buffer_.go_back_to(place.line); }

 private:
  struct Tally {
    std::size_t clear_rows = 0;
    std::size_t doubtful_rows = 0;
  };

  virtual const std::byte* read_row(Arena& arena) = 0;

  const std::byte* read_by_shape(Arena& arena);
  const std::byte* settle_doubt(const std::byte* row, Arena& arena);
  Tally look_ahead(std::size_t bytes);
  bool is_stray(const Ambiguity& ambiguity, const Tally& ahead) const;

  LineBuffer buffer_;
  ColumnFaults faults_;
  ValueReader values_;
  std::optional<LineShape> shape_;
  ShapeBackoff trials_;
  std::size_t row_size_ = 0;
  bool has_missed_shape_ = false;
  bool is_live_;
  bool is_from_network_;
  bool is_looking_ahead_ = false;
  bool has_read_clear_row_ = false;
  /// While a row waits for those after it.
  std::size_t wanted_bytes_ = 0;

  RowPlace place_;
  std::string_view raw_;
  std::string origin_source_;
  std::string origin_raw_;
};

}  // namespace weir

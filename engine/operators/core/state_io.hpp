// How an operator saves its state as tables of plain rows, and reads them back.
#pragma once

#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "lower/key_layout.hpp"
#include "operators/core/state_format.hpp"

namespace weir {

using StateRow = std::vector<Value>;

/// Returns the role of a table that only serves to place late rows. Saved state may lack such a table, as
/// that of release 0.3.0 does, and it then reads as empty.
std::string late_role(const std::string& role);

/// The role of a table that says which of an operator's rows come of a warm-up. It may be missing too.
constexpr const char* kWarmUpRole = "warm_up";

/// Identifies an operator in saved state: the prefix of its tables' names, and the fingerprint of its
/// expressions.
struct StateOwner {
  std::string name;
  std::uint64_t fingerprint = 0;
};

/// Columns of a row in memory, which are saved straight from there.
struct RowPart {
  RowPart(std::span<const Column> its_columns, const std::byte* its_row)
      : columns(its_columns), row(its_row) {}
  RowPart(const RowLayout& layout, const std::byte* its_row) : RowPart(layout.columns(), its_row) {}
  /// The columns of a key. They are valid until the codec's next call.
  RowPart(lower::KeyCodec& keys, const lower::KeyWord* key) : RowPart(keys.row_layout(), keys.decode(key)) {}

  std::span<const Column> columns;
  const std::byte* row;
};

/// Writes the rows of one table of state. It is valid until the next table is added.
class StateRows {
 public:
  StateRows(StateEncoder& encoder, const Schema& schema)
      : encoder_(&encoder), layout_(schema), scratch_(layout_.size()) {}

  /// Adds one row. Each part is a RowPart or a single Value, and together they have the table's columns.
  template <class... Parts>
  void add(const Parts&... parts) {
    next_column_ = 0;
    (put(parts), ...);
    encoder_->end_row();
  }

 private:
  void put(const RowPart& part);
  void put(const Value& value);

  StateEncoder* encoder_;
  RowLayout layout_;
  std::vector<std::byte> scratch_;
  std::size_t next_column_ = 0;
};

class StateWriter {
 public:
  StateWriter(StateEncoder& encoder, StateOwner owner) : encoder_(encoder), owner_(std::move(owner)) {}

  StateRows add(const std::string& role, const Schema& schema) const;

 private:
  StateEncoder& encoder_;
  StateOwner owner_;
};

/// The rows of one saved table, which are decoded one at a time.
class SavedRows {
 public:
  class Iterator {
   public:
    explicit Iterator(const StateTable& table);

    /// The row is valid until the iterator advances.
    const StateRow& operator*() const { return row_; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return is_at_end_; }

   private:
    std::span<const StateTable::Block> later_blocks_;
    BinaryReader in_{""};
    std::uint64_t left_in_block_ = 0;
    bool is_at_end_ = false;
    RowLayout layout_;
    std::vector<std::byte> bytes_;
    Arena lists_;
    StateRow row_;
  };

  explicit SavedRows(const StateTable& table) : table_(table) {}

  Iterator begin() const { return Iterator(table_); }
  static std::default_sentinel_t end() { return {}; }
  bool empty() const { return table_.blocks.empty(); }
  std::uint64_t size() const;
  StateRow front() const { return *begin(); }

 private:
  const StateTable& table_;
};

class StateReader {
 public:
  StateReader(const SavedState& state, StateOwner owner) : state_(state), owner_(std::move(owner)) {}

  SavedRows rows(const std::string& role) const;

 private:
  const SavedState& state_;
  StateOwner owner_;
};

/// The role of the table that holds the state of an OVER's frame.
inline std::string role_of_frame(std::size_t frame) { return "frame" + std::to_string(frame + 1); }

/// Whether the rows of one table can be read as those of the other.
bool has_same_types(const StateTable& a, const StateTable& b);

/// Throws one Error that names each stream whose state is new, gone or changed in `wanted`.
void check_state_fits(const SavedState& saved, const SavedState& wanted);

template <class T>
std::vector<T> concatenated(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::int64_t integer_at(const StateRow& row, std::size_t column) {
  return std::get<std::int64_t>(row[column]);
}

}  // namespace weir

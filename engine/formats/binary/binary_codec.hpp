// Weir's binary form of numbers, text, schemas and rows. docs/embedding/saved-state.md describes it.
#pragma once

#include <array>
#include <span>
#include <string>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

class BinaryWriter {
 public:
  explicit BinaryWriter(std::string& out) : out_(out) {}

  /// Writes a varint (LEB128).
  void number(std::uint64_t value);
  void text(std::string_view bytes);
  /// Writes only the names and types of the fields.
  void schema(const Schema& fields);
  void row(std::span<const Column> columns, RowRef row);

  class Buffer;

 private:
  std::string& out_;
};

/// Gathers the small pieces of rows, as an append to a string for each would cost more than all the rest.
/// Nothing else may write to its BinaryWriter until `flush`.
class BinaryWriter::Buffer {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the bytes are written before they are read.
  explicit Buffer(BinaryWriter& writer) : writer_(writer) {}

  void byte(char value) {
    if (size_ == bytes_.size()) flush();
    bytes_[size_++] = value;
  }
  void row(std::span<const Column> columns, RowRef row);
  void flush();

 private:
  /// Writes a tuple, a list or a long text.
  void large_value(const Column& column, RowRef from);

  BinaryWriter& writer_;
  std::size_t size_ = 0;
  std::array<char, 2048> bytes_;
};

/// Throws an Error for bytes that a BinaryWriter cannot have written.
class BinaryReader {
 public:
  /// Who wrote the bytes. In `Foreign` data the reader also checks that strings are UTF-8, and that decimals
  /// fit their types.
  enum class Writer { Own, Foreign };

  explicit BinaryReader(std::string_view bytes, Writer writer = Writer::Own)
      : rest_(bytes), writer_(writer) {}

  bool is_at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::uint64_t number();
  /// Reads the number of items that follow. Each takes at least one byte, which bounds a valid count.
  std::size_t count();
  std::string_view text() { return take(number()); }
  Schema schema() { return schema(0); }
  /// The row's strings point into the input bytes, and its lists are allocated in `arena`.
  void row(const std::vector<Column>& columns, std::byte* row, Arena& arena);

 private:
  std::string_view take(std::uint64_t size);
  Schema schema(std::size_t depth);
  Type type(std::size_t depth);
  void value(const Column& column, std::byte* to, Arena& arena);
  static void check(const Column& column, const std::byte* row);
  Text list(const RowLayout& elements, Arena& arena);

  std::string_view rest_;
  Writer writer_;
};

}  // namespace weir

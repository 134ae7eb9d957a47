// Weir's binary form of numbers, text, schemas and rows. docs/embedding/saved-state.md describes it.
#pragma once

#include <span>
#include <string>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir {

class BinaryWriter {
 public:
  explicit BinaryWriter(std::string& out) : out_(out) {}

  void number(std::uint64_t value);
  void text(std::string_view bytes);
  /// Only the names and types.
  void schema(const Schema& fields);
  void row(std::span<const Column> columns, RowRef row);

 private:
  void value(const Column& column, RowRef from);

  std::string& out_;
};

/// Throws an Error for bytes that a BinaryWriter cannot have written.
class BinaryReader {
 public:
  /// Rows from another program must also have UTF-8 in their strings, and decimals within their types.
  enum class Writer { Own, Foreign };

  explicit BinaryReader(std::string_view bytes, Writer writer = Writer::Own)
      : rest_(bytes), writer_(writer) {}

  bool is_at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::uint64_t number();
  /// A number of things that follow, each of at least one byte.
  std::size_t count();
  std::string_view text() { return take(number()); }
  Schema schema() { return schema(0); }
  /// The row borrows from the bytes, and its lists from `arena`.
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

#pragma once

#include <vector>

#include "lower/expressions.hpp"

namespace weir::lower {

using KeyWord = std::uint64_t;

/// A key is a few words, and equal keys have equal words unless they hold a long string.
///
/// The first word has the hash above 16 bits of flags. Each part but a tuple follows with one word, or two
/// for a wide decimal or for bytes: up to 15 of them and their count, or else a pointer and a marked size.
class KeyLayout {
 public:
  /// In groups, NULLs are equal and so are NaNs. In joins they match nothing outside a tuple or a list, and
  /// the row is skipped.
  enum class Use { Group, Join };

  static constexpr KeyWord kHasLongText = 1;
  /// Set in every key, so that a table can tell its free records.
  static constexpr KeyWord kIsKey = 2;
  static constexpr unsigned kFlagBits = 16;

  explicit KeyLayout(const std::vector<plan::Expr>& columns);

  std::size_t words() const { return words_; }
  /// The columns, each named by its SQL.
  const Schema& schema() const { return schema_; }

  /// Its words, in registers.
  using Words = std::vector<ir::Int>;
  /// A row that matches nothing goes to `no_match`, and is otherwise skipped.
  Words emit_encoding(Emitter& code, const std::vector<Scalar>& values, Use use, Address key,
                      std::optional<ir::Label> no_match = {}) const;
  Words emit_encoding(Expressions& values, const std::vector<plan::Expr>& columns, Use use, Address key,
                      std::optional<ir::Label> no_match = {}) const;
  /// A short string points into the key.
  Scalar emit_column(Emitter& code, std::size_t index, Address key) const;

  // These are for keys with kHasLongText.
  bool equal_by_text(const KeyWord* a, const KeyWord* b) const;
  void keep_text(KeyWord* key, Pool& pool) const;
  void release_text(const KeyWord* key, Pool& pool) const;

 private:
  struct Part {
    std::size_t word;
    std::size_t null_word;
    KeyWord null_mask;
  };

  void add_parts(const Type& type);
  Scalar emit_part(Emitter& code, const Type& type, std::size_t& index, Address key) const;

  Schema schema_;
  std::vector<Part> parts_;
  std::vector<std::size_t> strings_;
  std::size_t flag_words_;
  std::size_t words_;
};

/// Turns keys into plain rows and back, for saved state and messages.
class KeyCodec {
 public:
  KeyCodec(const KeyLayout& layout, KernelContext& context);
  KeyCodec(const KeyCodec&) = delete;
  KeyCodec& operator=(const KeyCodec&) = delete;

  const RowLayout& row_layout() const { return row_layout_; }
  /// Each result is valid until the next call, and borrows from the argument.
  const std::byte* decode(const KeyWord* key);
  std::vector<Value> values_of(const KeyWord* key) { return row_layout_.read(decode(key)); }
  /// Takes the first of `values`.
  const KeyWord* encode(const std::vector<Value>& values);

 private:
  KernelContext& context_;
  RowLayout row_layout_;
  std::vector<std::byte> row_;
  std::vector<KeyWord> key_;
  std::unique_ptr<ir::Backend> interpreter_;
  Kernel decoder_;
  Kernel encoder_;
};

}  // namespace weir::lower

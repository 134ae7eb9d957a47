// Encodes the keys of groups, partitions and joins as a few words that are cheap to hash and compare.
#pragma once

#include <vector>

#include "lower/expressions.hpp"

namespace weir::lower {

using KeyWord = std::uint64_t;

/// Equal keys have equal words, unless they hold a long string: one of more than 15 bytes.
///
/// The first word has the hash above 16 bits of flags. Each column or tuple member follows in one word, or in
/// two for a wide decimal or a string, blob or list. Up to 15 bytes lie inline with their count, so comparing
/// them follows no pointer. A longer value is a pointer and a tagged size.
class KeyLayout {
 public:
  /// With Group, NULLs are equal to each other, and so are NaNs. With Join they match nothing, unless they
  /// are inside a tuple or a list.
  enum class Use { Group, Join };

  static constexpr KeyWord kHasLongText = 1;
  /// Set in every key, so that a hash table can tell a used record from a free one.
  static constexpr KeyWord kIsKey = 2;
  static constexpr unsigned kFlagBits = 16;
  /// The top bit of the hash's lowest byte is always set, so that a hash table can use that byte as a tag.
  static constexpr KeyWord kTagBit = KeyWord{0x80} << kFlagBits;

  explicit KeyLayout(const std::vector<plan::Expr>& columns);

  std::size_t words() const { return words_; }
  /// The key's columns, each named by its SQL text.
  const Schema& schema() const { return schema_; }

  /// A key's words, in registers.
  using Words = std::vector<ir::Int>;

  /// If `unusual` is given, the code is shorter, and jumps there for a NULL or a long text.
  Words emit_encoding(Emitter& code, const std::vector<Scalar>& values,
                      std::optional<ir::Label> unusual = {}) const;
  /// Emits code that jumps to `no_match` if a join's key can match nothing.
  static void emit_match_test(Emitter& code, const std::vector<Scalar>& values, ir::Label no_match);
  static void emit_store(Emitter& code, const Words& words, Address key);
  /// Emits code that computes a key and stores it at `key`. With Use::Join, a key that can match nothing ends
  /// the kernel with Status::Skipped.
  void emit_encoding(Expressions& values, const std::vector<plan::Expr>& columns, Use use, Address key) const;
  /// Emits code that decodes one column. A short string in the result points into the key.
  Scalar emit_column(Emitter& code, std::size_t index, Address key) const;

  // The next three functions are needed only for keys with kHasLongText.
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

/// Converts keys to plain rows and back, for saved state and error messages.
class KeyCodec {
 public:
  KeyCodec(const KeyLayout& layout, KernelContext& context);
  KeyCodec(const KeyCodec&) = delete;
  KeyCodec& operator=(const KeyCodec&) = delete;

  const RowLayout& row_layout() const { return row_layout_; }
  /// Each result is valid until the next call, and borrows from the argument.
  const std::byte* decode(const KeyWord* key);
  std::vector<Value> values_of(const KeyWord* key) { return row_layout_.read(decode(key)); }
  /// Encodes the leading `values`, one for each column of the key.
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

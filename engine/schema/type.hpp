#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace weir {

struct Field;

constexpr int kMostDecimalDigits = 38;
/// A decimal with more digits takes two words.
constexpr int kMostNarrowDigits = 18;

class Type {
 public:
  /// `Null` is the type of the literal NULL. No column has it.
  enum Kind : std::uint8_t {
    Null,
    Bool,
    Int,
    Long,
    Decimal,
    Double,
    String,
    Timestamp,
    Interval,
    Blob,
    Tuple,
    List
  };

  /// For the kinds that need nothing more.
  Type(Kind kind = Null) : kind_(kind) {}
  static Type decimal(int precision, int scale);
  /// A limit of 0 is none.
  static Type string(std::uint32_t limit);
  static Type tuple(std::vector<Field> members);
  static Type list(Type element);
  /// `@name` as a schema declares it, with no columns yet.
  static Type capture(std::string name);

  /// The capture in one module instance: a tuple that SQL cannot look into.
  Type captured_in(std::string instance, std::vector<Field> columns) const;
  /// The same tuple, capture or list around other members.
  Type with_members(std::vector<Field> members) const;

  Kind kind() const { return kind_; }
  bool is_integer() const { return kind_ == Int || kind_ == Long; }
  bool is_exact_number() const { return is_integer() || kind_ == Decimal; }
  bool is_number() const { return is_exact_number() || kind_ == Double; }
  bool is_wide_decimal() const { return precision_ > kMostNarrowDigits; }
  /// Whether a row holds it as a pointer and a size.
  bool is_bytes() const { return kind_ == String || kind_ == Blob || kind_ == List; }
  bool is_nested() const { return nested_ != nullptr; }
  bool is_capture() const;
  bool is_capture_of(const std::string& instance) const;
  /// Whether it is of that kind, or has such a member at any depth.
  bool contains(Kind kind) const;

  /// Of a decimal, or of the one that holds every int or every long.
  int precision() const { return kind_ == Int ? 10 : kind_ == Long ? 19 : precision_; }
  int scale() const { return scale_; }
  std::uint32_t limit() const { return limit_; }
  /// A tuple's fields, or a list's element as one field with no name. Other types have none.
  const std::vector<Field>& members() const;
  const Type& element() const;

  std::string name() const;
  /// The bytes that a value takes in a row. A tuple takes none, beside those of its members.
  std::uint32_t width() const;
  /// The null bits that it takes in a row: its own, and those of a tuple's members.
  std::size_t parts() const;
  /// All the types that make it up, and how deep they nest.
  std::size_t size() const;
  std::size_t depth() const;

  /// A string's limit and the attributes of members are not part of a type.
  bool operator==(const Type& other) const;
  bool operator==(Kind kind) const { return kind_ == kind; }

 private:
  struct Nested;

  Type(Kind kind, Nested nested);

  Kind kind_;
  std::uint8_t precision_ = 0;
  std::uint8_t scale_ = 0;
  std::uint32_t limit_ = 0;
  std::shared_ptr<const Nested> nested_;
};

}  // namespace weir

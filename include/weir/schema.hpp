// The columns of streams and tables, and SQL's data types. The manual lists the members that are part of the
// API.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "weir/detail/declarations.hpp"

namespace weir {

struct Field;

constexpr int kMaxDecimalDigits = 38;
/// A decimal is stored as an integer count of its smallest unit: in one word up to this many digits, and in
/// two beyond.
constexpr int kMaxNarrowDigits = 18;

/// An immutable SQL type, which is cheap to copy.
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

  /// For the kinds that have no parameters.
  Type(Kind kind = Null) : kind_(kind) {}
  static Type decimal(int precision, int scale);
  /// `limit` is the maximum number of characters, or 0 for no limit.
  static Type string(std::uint32_t limit);
  static Type tuple(std::vector<Field> members);
  static Type list(Type element);
  /// A capture, `@name`, as a schema declares it, with no columns yet. A capture stands for the columns of a
  /// connected stream that a module does not name.
  static Type capture(std::string name);

  /// This capture as bound to `columns` in one module instance: a tuple that SQL cannot look into.
  Type captured_in(std::string instance, std::vector<Field> columns) const;
  /// A copy of this tuple, capture or list type with other members.
  Type with_members(std::vector<Field> members) const;

  Kind kind() const { return kind_; }
  bool is_integer() const { return kind_ == Int || kind_ == Long; }
  bool is_exact_number() const { return is_integer() || kind_ == Decimal; }
  bool is_number() const { return is_exact_number() || kind_ == Double; }
  bool is_wide_decimal() const { return precision_ > kMaxNarrowDigits; }
  /// Whether a row holds a value of this type as a pointer and a size.
  bool is_bytes() const { return kind_ == String || kind_ == Blob || kind_ == List; }
  bool is_nested() const { return nested_ != nullptr; }
  bool is_capture() const;
  bool is_capture_of(const std::string& instance) const;
  /// Whether the type is of that kind, or has such a member at any depth.
  bool contains(Kind kind) const;

  /// The digits of a decimal. For int and long, the digits of a decimal that holds all their values.
  int precision() const { return kind_ == Int ? 10 : kind_ == Long ? 19 : precision_; }
  int scale() const { return scale_; }
  /// A string's maximum number of characters, or 0 if there is no limit.
  std::uint32_t limit() const { return limit_; }
  /// A tuple's fields, or a list's element as one field with no name. Other types have none.
  const std::vector<Field>& members() const;
  const Type& element() const;

  std::string name() const;
  /// The bytes that a value takes in a row. A tuple takes none of its own: its members lie in the row like
  /// columns.
  std::uint32_t width() const;
  /// The number of null bits that a value takes in a row: its own, and those of a tuple's members.
  std::size_t parts() const;
  /// The number of types that make up this one, including itself.
  std::size_t size() const;
  std::size_t depth() const;

  /// Ignores a string's limit and the attributes of members, such as NOT NULL.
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

struct Field {
  std::string name;
  Type type;
  bool not_null = false;
  Value default_value = {};
  bool is_key = false;
  std::string comment = {};
  /// The pattern by which a timestamp field's text is parsed. Empty if the field has none of its own.
  std::string time_pattern = {};
  /// The declaration that the field's type comes from.
  Location where = {};
  std::shared_ptr<const Lineage> lineage = {};

  /// Whether a row may omit the field, which then takes its DEFAULT or NULL.
  bool is_optional() const { return !not_null || !is_null(default_value); }
};

using Schema = std::vector<Field>;

}  // namespace weir

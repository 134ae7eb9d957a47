#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

class Type {
 public:
  /// `Null` is the type of the literal NULL. No column has it.
  enum Kind : std::uint8_t { Null, Bool, Int, Long, Double, String, Timestamp, Interval };

  constexpr Type(Kind kind = Null) : kind_(kind) {}

  constexpr Kind kind() const { return kind_; }
  constexpr bool is_integer() const { return kind_ == Int || kind_ == Long; }
  constexpr bool is_number() const { return is_integer() || kind_ == Double; }
  std::string name() const;

  /// The bytes that a value takes in a row.
  std::uint32_t width() const;

  friend constexpr bool operator==(Type, Type) = default;

 private:
  Kind kind_;
};

/// Whether a value converts without CAST.
bool widens_to(Type from, Type to);

/// The one of two types that the other widens to.
std::optional<Type> common_type(Type a, Type b);

}  // namespace weir

// Reads and writes a value of each supported C++ type in a row, through a Cell<T>. Not part of the API.
#pragma once

#include <array>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "weir/decimal.hpp"
#include "weir/detail/flat_row.hpp"
#include "weir/time.hpp"

/// A tag in the global namespace, so that argument-dependent lookup finds a WEIR_FIELDS there as well as
/// beside the struct.
template <class Struct>
struct WeirFieldsOf {};

namespace weir::detail {

template <class Struct>
concept HasFields = requires { weir_fields(WeirFieldsOf<Struct>{}); };

/// Describes a struct's member to the engine.
struct MemberInfo {
  std::string_view name;
  /// The SQL name of the type, or "decimal", "tuple" or "list".
  std::string_view type;
  std::size_t width;
  bool is_optional = false;
  int precision = 0;
  int scale = 0;
  /// A tuple's members, or a list's element.
  std::span<const MemberInfo> members = {};
};

/// The operations that the engine supplies for a member that is a tuple or a list.
class NestedColumn {
 public:
  virtual ~NestedColumn() = default;

  /// Makes a tuple NULL with all its members.
  virtual void set_tuple_null(std::byte* row) const = 0;
  /// Sets the members of a tuple to their defaults.
  virtual void reset_tuple(std::byte* row) const = 0;

  /// A list's elements, as ordinary rows.
  template <class Byte>
  struct Elements {
    Byte* first;
    std::size_t length;
    std::size_t row_size;
  };

  /// The rows are valid until the next call, and as long as the list.
  virtual Elements<const std::byte> unpack(Text list) = 0;
  /// Allocates `length` rows. They are zero, except that a struct's tuple is reset unless it is optional.
  virtual Elements<std::byte> new_elements(std::size_t length) = 0;
  /// Packs the rows from `new_elements` into a list, which is valid until the push is done.
  virtual Text pack(std::byte* first, std::size_t length) = 0;
};

/// Points to one member's entries in a StructShape. The entries are in pre-order: a tuple or a list is
/// followed by all that is inside it. A Cell's kPlaceCount is the number of entries that its type takes.
struct MemberCursor {
  const Place* place;
  const std::shared_ptr<NestedColumn>* nested_columns = nullptr;
  std::size_t index = 0;

  NestedColumn& nested() const { return *nested_columns[index]; }
  MemberCursor operator+(std::size_t count) const { return {place + count, nested_columns, index + count}; }
};

/// The SQL type of a fixed-size C++ type, or an empty string if it has none.
template <class T>
constexpr std::string_view sql_type_of() {
  if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (std::same_as<T, std::int32_t>) {
    return "int";
  } else if constexpr (std::signed_integral<T> && sizeof(T) == sizeof(std::int64_t)) {
    return "long";
  } else if constexpr (std::same_as<T, double>) {
    return "double";
  } else if constexpr (std::same_as<T, Timestamp>) {
    return "timestamp";
  } else {
    return std::same_as<T, Interval> ? "interval" : "";
  }
}

// A cell's `write` changes the null bit only for a std::optional. Its `read` expects a value that is not
// NULL, unless the type is a std::optional. It returns the place of a nested NULL that the C++ type cannot
// hold, or null if there is none.

template <class T>
struct FixedCell {
  static constexpr std::size_t kPlaceCount = 1;

  static void write(MemberCursor cursor, std::byte* row, const T& value) { cursor.place->store(row, value); }
  static const Place* read(MemberCursor cursor, const std::byte* row, T& value) {
    value = cursor.place->load<T>(row);
    return nullptr;
  }
};

/// The primary template is for a type that no column has. Whoever names such a type asserts kIsMemberType,
/// and this cell keeps further errors from following that one.
template <class T>
struct Cell {
  static constexpr MemberInfo kInfo{{}, {}, 1};
  static constexpr std::size_t kPlaceCount = 1;

  static void write(MemberCursor /*cursor*/, std::byte* /*row*/, const T& /*value*/) {}
  static const Place* read(MemberCursor /*cursor*/, const std::byte* /*row*/, T& /*value*/) {
    return nullptr;
  }
};

constexpr bool has_sql_type(const MemberInfo& member) {
  return member.type == "list" ? has_sql_type(member.members.front()) : !member.type.empty();
}

template <class T>
constexpr bool kIsMemberType = has_sql_type(Cell<T>::kInfo);

#define WEIR_DETAIL_MEMBER_TYPES                                                                    \
  "fits no column: use bool, std::int32_t, std::int64_t, double, std::string, std::string_view, "   \
  "weir::Timestamp, weir::Interval, weir::Decimal, a struct with WEIR_FIELDS, or a std::vector or " \
  "std::optional of these"

template <class T>
  requires(!sql_type_of<T>().empty())
struct Cell<T> : FixedCell<T> {
  static constexpr MemberInfo kInfo{{}, sql_type_of<T>(), sizeof(T)};
};

template <int Precision, int Scale>
struct Cell<Decimal<Precision, Scale>> : FixedCell<Decimal<Precision, Scale>> {
  static constexpr MemberInfo kInfo{.name = {},
                                    .type = "decimal",
                                    .width = sizeof(Decimal<Precision, Scale>),
                                    .precision = Precision,
                                    .scale = Scale};
};

template <class T>
concept StringType = std::same_as<T, std::string_view> || std::same_as<T, std::string>;
template <class T>
concept BlobType = std::same_as<T, std::span<const std::byte>> || std::same_as<T, std::vector<std::byte>>;

template <class T>
  requires StringType<T> || BlobType<T>
struct Cell<T> {
  static constexpr MemberInfo kInfo{{}, StringType<T> ? "string" : "blob", sizeof(Text)};
  static constexpr std::size_t kPlaceCount = 1;

  static void write(MemberCursor cursor, std::byte* row, const T& value) {
    cursor.place->store(row, Text{reinterpret_cast<const char*>(value.data()), value.size()});
  }
  static const Place* read(MemberCursor cursor, const std::byte* row, T& value) {
    const auto text = cursor.place->load<Text>(row);
    const auto* data = reinterpret_cast<const typename T::value_type*>(text.data);
    if constexpr (requires { value.clear(); }) {
      value.assign(data, data + text.size);
    } else {
      value = T(data, text.size);
    }
    return nullptr;
  }
};

template <class T>
const Place* read_cell(MemberCursor cursor, const std::byte* row, T& value) {
  if (!Cell<T>::kInfo.is_optional && cursor.place->is_null(row)) return cursor.place;
  return Cell<T>::read(cursor, row, value);
}

template <class T>
struct Cell<std::optional<T>> {
  static constexpr MemberInfo kInfo = [] {
    MemberInfo info = Cell<T>::kInfo;
    info.is_optional = true;
    return info;
  }();
  static constexpr std::size_t kPlaceCount = Cell<T>::kPlaceCount;

  static void write(MemberCursor cursor, std::byte* row, const std::optional<T>& value) {
    cursor.place->set_null(row, !value);
    if (value) return Cell<T>::write(cursor, row, *value);
    if constexpr (HasFields<T>) cursor.nested().set_tuple_null(row);
  }
  static const Place* read(MemberCursor cursor, const std::byte* row, std::optional<T>& value) {
    if (!cursor.place->is_null(row)) return Cell<T>::read(cursor, row, value ? *value : value.emplace());
    value.reset();
    return nullptr;
  }
};

template <class T>
  requires(!BlobType<std::vector<T>>)
struct Cell<std::vector<T>> {
  static constexpr MemberInfo kInfo{
      .name = {}, .type = "list", .width = sizeof(Text), .members = {&Cell<T>::kInfo, 1}};
  static constexpr std::size_t kPlaceCount = 1 + Cell<T>::kPlaceCount;

  static void write(MemberCursor cursor, std::byte* row, const std::vector<T>& list) {
    const auto [first, length, row_size] = cursor.nested().new_elements(list.size());
    std::byte* element = first;
    for (const T& value : list) {
      if constexpr (HasFields<T>) {
        Cell<T>::write_members(cursor + 2, element, value);
      } else {
        Cell<T>::write(cursor + 1, element, value);
      }
      element += row_size;
    }
    cursor.place->store(row, cursor.nested().pack(first, length));
  }
  static const Place* read(MemberCursor cursor, const std::byte* row, std::vector<T>& list) {
    auto [element, length, row_size] = cursor.nested().unpack(cursor.place->load<Text>(row));
    list.resize(length);
    for (auto&& value : list) {
      if constexpr (std::same_as<T, bool>) {  // A vector<bool> has no elements to refer to.
        bool flag = false;
        if (const Place* null = read_cell(cursor + 1, element, flag)) return null;
        value = flag;
      } else if (const Place* null = read_cell(cursor + 1, element, value)) {
        return null;
      }
      element += row_size;
    }
    return nullptr;
  }
};

template <auto pointer>
struct Member;

template <class Struct, class T, T Struct::* pointer>
struct Member<pointer> {
  using Type = T;

  static constexpr std::size_t kPlaceCount = Cell<T>::kPlaceCount;
  /// Whether generated code can read the member directly from the struct.
  static constexpr bool kIsPlain =
      std::derived_from<Cell<T>, FixedCell<T>> || std::same_as<T, std::string_view>;

  std::string_view name;

  static std::uint32_t offset_in(const Struct& whole) {
    return reinterpret_cast<const std::byte*>(&(whole.*pointer)) - reinterpret_cast<const std::byte*>(&whole);
  }

  constexpr MemberInfo info() const {
    MemberInfo info = Cell<T>::kInfo;
    info.name = name;
    return info;
  }
  static void write(MemberCursor cursor, std::byte* row, const Struct& from) {
    Cell<T>::write(cursor, row, from.*pointer);
  }
  static const Place* read(MemberCursor cursor, const std::byte* row, Struct& to) {
    return read_cell(cursor, row, to.*pointer);
  }
};

// A member's type is checked only when its struct is used, since the WEIR_FIELDS of that type may come later.
// The compiler's message shows these templates' arguments, which name the member.
template <auto member, class T = typename Member<member>::Type>
struct CheckedMember {
  static_assert(kIsMemberType<T>, "the type of this member " WEIR_DETAIL_MEMBER_TYPES);
};
template <class Fields>
struct CheckedMembers;
template <auto... members>
struct CheckedMembers<std::tuple<Member<members>...>> {
  static_assert(((sizeof(CheckedMember<members>) != 0) && ...));
};

/// A struct as a tuple. `write_members` and `read_members` skip the tuple itself, and so also serve a whole
/// row.
template <HasFields Struct>
struct Cell<Struct> : CheckedMembers<decltype(weir_fields(WeirFieldsOf<Struct>{}))> {
  static constexpr auto kMembers = weir_fields(WeirFieldsOf<Struct>{});
  static constexpr auto kMemberInfo =
      std::apply([](auto... each) { return std::array{each.info()...}; }, kMembers);
  static constexpr MemberInfo kInfo{.name = {}, .type = "tuple", .width = 0, .members = kMemberInfo};
  static constexpr std::size_t kPlaceCount =
      std::apply([](auto... each) { return (1 + ... + each.kPlaceCount); }, kMembers);

  static void write(MemberCursor cursor, std::byte* row, const Struct& from) {
    cursor.nested().reset_tuple(row);
    write_members(cursor + 1, row, from);
  }
  static const Place* read(MemberCursor cursor, const std::byte* row, Struct& to) {
    return read_members(cursor + 1, row, to);
  }

  static void write_members(MemberCursor cursor, std::byte* row, const Struct& from) {
    std::apply(
        [&](auto... each) { ((each.write(cursor, row, from), cursor = cursor + each.kPlaceCount), ...); },
        kMembers);
  }
  static const Place* read_members(MemberCursor cursor, const std::byte* row, Struct& to) {
    const Place* null = nullptr;
    const auto read_one = [&](auto each) {
      null = each.read(cursor, row, to);
      cursor = cursor + each.kPlaceCount;
      return null == nullptr;
    };
    std::apply([&](auto... each) { return (read_one(each) && ...); }, kMembers);
    return null;
  }
};

}  // namespace weir::detail

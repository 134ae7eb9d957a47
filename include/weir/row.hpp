// A dynamically typed row, for programs that have no struct for a stream.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/members.hpp"

namespace weir {
namespace detail {
class RowData;
}

/// A field of a row, by its name or by its position from 0.
class FieldRef {
 public:
  FieldRef(std::string_view name) : name_(name) {}
  FieldRef(const char* name) : name_(name) {}
  FieldRef(const std::string& name) : name_(name) {}
  template <std::integral Index>
  FieldRef(Index index) : index_(static_cast<std::size_t>(index)), is_index_(true) {}

 private:
  friend class detail::RowData;

  std::string_view name_;
  std::size_t index_ = 0;
  bool is_index_ = false;
};

/// A row whose schema is known only at run time. It owns its values, and may outlive its project or move to
/// another thread; only the Row that a callback receives must be copied first. An unknown field, or a value
/// of another type, throws weir::Error, and changes nothing.
class Row {
 public:
  Row(const Row& other);
  Row(Row&& other) noexcept;
  Row& operator=(Row other) noexcept;
  ~Row();

  std::size_t size() const;
  const std::string& field_name(std::size_t index) const;
  /// The field's type as SQL spells it.
  std::string field_type(FieldRef field) const;
  std::size_t field_index(std::string_view name) const;

  bool is_null(FieldRef field) const;
  /// The field's value as a file would have it, but with no quotes or escapes round a string. NULL is "".
  std::string text(FieldRef field) const;
  /// The text of each field.
  std::vector<std::string> texts() const;
  /// The row as one JSON object, as in a JSON Lines file.
  std::string json() const;

  /// Returns the field's value. `T` is the type that a struct's member would have; see WEIR_FIELDS. NULL
  /// needs a std::optional. A view is valid until the row changes.
  template <class T>
  T get(FieldRef field) const {
    detail::SingleValue<T> single;
    T value{};
    if (const detail::Place* null = single.read(match(field, single.shape()), value))
      refuse_null(field, single.shape(), *null);
    return value;
  }

  /// Returns a struct that is filled from the fields with its members' names.
  template <class Struct>
  Struct as() const {
    detail::Members<Struct> members;
    Struct value{};
    if (const detail::Place* null = members.read(match(members.shape()), value))
      refuse_null({}, members.shape(), *null);
    return value;
  }

  /// Accepts the types that `get` returns, and also any integer for any number, a C string, and std::nullopt.
  template <class T>
  void set(FieldRef field, const T& value) {
    if constexpr (std::same_as<T, std::nullopt_t>) {
      set_null(field);
    } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      set_integer(field, value);
    } else if constexpr (std::convertible_to<T, const char*>) {
      set(field, std::string_view(value));
    } else {
      detail::SingleValue<T> single;
      single.write(start_change(field, single.shape()), value);
      finish_change();
    }
  }

  /// Sets the fields that the struct has members for.
  template <class Struct>
  void assign(const Struct& value) {
    detail::Members<Struct> members;
    members.write(start_change({}, members.shape()), value);
    finish_change();
  }

  /// Sets the field by parsing `text`, as a value in a file is parsed.
  void set_text(FieldRef field, std::string_view text);

 private:
  friend class detail::RowData;

  explicit Row(std::unique_ptr<detail::RowData> data);

  // If `field` is absent, `shape` describes a struct for the whole row.
  const std::byte* match(std::optional<FieldRef> field, detail::StructShape shape) const;
  const std::byte* match(detail::StructShape shape) const { return match(std::nullopt, shape); }
  [[noreturn]] void refuse_null(std::optional<FieldRef> field, detail::StructShape shape,
                                const detail::Place& place) const;
  std::byte* start_change(std::optional<FieldRef> field, detail::StructShape shape);
  void finish_change();
  void set_null(FieldRef field);
  void set_integer(FieldRef field, __int128_t value);

  std::unique_ptr<detail::RowData> data_;
};

}  // namespace weir

// How the members of a struct go to and from a row. Not part of the API.
#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <string>
#include <tuple>

#include "weir/detail/flat_row.hpp"
#include "weir/time.hpp"

/// In the global namespace, so that lookup finds a WEIR_FIELDS there as well as beside the struct.
template <class Struct>
struct WeirFieldsOf {};

namespace weir::detail {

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
  } else if constexpr (std::same_as<T, Interval>) {
    return "interval";
  } else {
    static_assert(std::same_as<T, std::string_view> || std::same_as<T, std::string>,
                  "this member's type is none that WEIR_FIELDS lists");
    return "string";
  }
}

template <class T>
struct Cell {
  static constexpr std::string_view kType = sql_type_of<T>();
  static constexpr std::size_t kWidth = kType == "string" ? sizeof(Text) : sizeof(T);
  static constexpr bool kIsOptional = false;

  static void write(const Place& place, std::byte* row, const T& value) {
    if constexpr (kType == "string") {
      place.store(row, Text::of(value));
    } else {
      place.store(row, value);
    }
  }

  static void read(const Place& place, const std::byte* row, T& value) {
    if constexpr (kType == "string") {
      value = place.load<Text>(row).view();
    } else {
      value = place.load<T>(row);
    }
  }
};

template <class T>
struct Cell<std::optional<T>> {
  static constexpr std::string_view kType = Cell<T>::kType;
  static constexpr std::size_t kWidth = Cell<T>::kWidth;
  static constexpr bool kIsOptional = true;

  static void write(const Place& place, std::byte* row, const std::optional<T>& value) {
    place.set_null(row, !value);
    if (value) Cell<T>::write(place, row, *value);
  }

  static void read(const Place& place, const std::byte* row, std::optional<T>& value) {
    if (place.is_null(row)) return value.reset();
    Cell<T>::read(place, row, value ? *value : value.emplace());
  }
};

struct MemberInfo {
  std::string_view name;
  std::string_view type;
  std::size_t width;
  bool is_optional;
};

template <auto pointer>
struct Member;

template <class Struct, class T, T Struct::* pointer>
struct Member<pointer> {
  std::string_view name;

  constexpr MemberInfo info() const { return {name, Cell<T>::kType, Cell<T>::kWidth, Cell<T>::kIsOptional}; }

  static void write(const Place& place, std::byte* row, const Struct& from) {
    Cell<T>::write(place, row, from.*pointer);
  }

  /// False for a NULL that the member cannot hold.
  static bool read(const Place& place, const std::byte* row, Struct& to) {
    if (!Cell<T>::kIsOptional && place.is_null(row)) return false;
    Cell<T>::read(place, row, to.*pointer);
    return true;
  }
};

template <class Struct>
concept HasFields = requires { weir_fields(WeirFieldsOf<Struct>{}); };

/// A struct's members, and their places in the rows of one stream.
template <HasFields Struct>
class Members {
  static constexpr auto kMembers = weir_fields(WeirFieldsOf<Struct>{});

 public:
  static constexpr auto kInfo = std::apply([](auto... each) { return std::array{each.info()...}; }, kMembers);

  auto& places() { return places_; }

  void write(std::byte* row, const Struct& from) const { write(row, from, places_.data()); }

  /// A row whose columns are just the members, in their order. Its places are known at compile time.
  class OwnRow {
   public:
    explicit OwnRow(const Struct& from) {
      std::memset(bytes_.data(), 0, (kInfo.size() + 63) / 64 * 8);
      write(bytes_.data(), from, kPacked.first.data());
    }
    const std::byte* data() const { return bytes_.data(); }

   private:
    static constexpr auto kPacked = [] {
      RowPacker packer(kInfo.size());
      std::array<Place, kInfo.size()> places;
      for (std::size_t i = 0; i < places.size(); ++i) places[i] = packer.add(kInfo[i].width);
      return std::pair{places, packer.size()};
    }();

    alignas(8) std::array<std::byte, kPacked.second> bytes_;
  };

  bool read(const std::byte* row, Struct& to) const {
    const Place* place = places_.data();
    return std::apply([&](auto... each) { return (each.read(*place++, row, to) && ...); }, kMembers);
  }

 private:
  static void write(std::byte* row, const Struct& from, const Place* place) {
    std::apply([&](auto... each) { (each.write(*place++, row, from), ...); }, kMembers);
  }

  std::array<Place, kInfo.size()> places_;
};

}  // namespace weir::detail

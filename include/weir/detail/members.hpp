// Converts a struct, or a Row, to and from the rows of one stream. Not part of the API.
#pragma once

#include <variant>

#include "weir/detail/cells.hpp"

namespace weir {
class Row;
}

namespace weir::detail {

/// Describes a struct's members, and points to the arrays that the engine fills in when it matches them to
/// columns. The arrays are in MemberCursor's order.
struct StructShape {
  std::span<const MemberInfo> members;
  std::span<Place> places;
  std::span<std::shared_ptr<NestedColumn>> nested_columns;
  /// The offsets of the members within the struct. Empty unless the struct is plain.
  std::span<const std::uint32_t> offsets = {};
};

/// Copies a weir::Row into a row of a stream.
class DynamicRowWriter {
 public:
  virtual ~DynamicRowWriter() = default;
  /// Any thread may call it.
  virtual void write(std::byte* row, const Row& from) const = 0;
};

/// Presents a row of a stream as a weir::Row.
class DynamicRowViewer {
 public:
  virtual ~DynamicRowViewer() = default;
  /// The result borrows from `row`, and is valid until the next call.
  virtual const Row& view(const std::byte* row) = 0;
};

/// The converters that the engine supplies for Rows that go to a stream, or come from one.
struct DynamicRowConverters {
  std::shared_ptr<DynamicRowWriter> writer;
  std::shared_ptr<DynamicRowViewer> viewer;
};

/// What the engine fills in when it matches a struct, or Rows, to a stream.
using MatchTarget = std::variant<StructShape, DynamicRowConverters*>;

// The assertion has a class of its own, as clang drops the members of a class whose assertion fails.
template <class Struct>
struct CheckedStruct {
  static constexpr bool kHasFields = HasFields<Struct>;
  static_assert(kHasFields, "this struct needs WEIR_FIELDS(Struct, member, ...) after it, in its namespace");
};

/// Reads and writes one struct type in the rows of one stream, once the engine has matched its `target()`.
/// This primary template is for a struct without WEIR_FIELDS. It declares what callers use, so that the
/// assertion is the compiler's only error.
template <class Struct>
class Members {
  static_assert(sizeof(CheckedStruct<Struct>) != 0);

 public:
  static constexpr bool kIsFlat = false;
  static constexpr bool kIsPlain = false;

  StructShape shape() { return {}; }
  MatchTarget target() { return {}; }
  void write(std::byte* /*row*/, const Struct& /*from*/) const {}
  const Place* read(const std::byte* /*row*/, Struct& /*to*/) const { return nullptr; }
};

template <HasFields Struct>
class Members<Struct> {
  static constexpr auto& kInfo = Cell<Struct>::kMemberInfo;
  static constexpr std::size_t kPlaceCount = Cell<Struct>::kPlaceCount - 1;

 public:
  /// Whether the struct has no tuple and no list.
  static constexpr bool kIsFlat = kPlaceCount == kInfo.size();

  /// Whether generated code can read the struct directly, with no row in between.
  static constexpr bool kIsPlain =
      std::is_standard_layout_v<Struct> &&
      std::apply([](auto... each) { return (each.kIsPlain && ...); }, Cell<Struct>::kMembers);

  StructShape shape() { return {kInfo, places_, nested_columns_, offsets()}; }
  MatchTarget target() { return shape(); }

  void write(std::byte* row, const Struct& from) const {
    Cell<Struct>::write_members(first_member(), row, from);
  }
  /// Returns the place of a NULL that the struct cannot hold, or null if there is none.
  const Place* read(const std::byte* row, Struct& to) const {
    return Cell<Struct>::read_members(first_member(), row, to);
  }

  /// A row whose columns are exactly the members of a flat struct, in their order. Its layout is known at
  /// compile time.
  class OwnRow {
   public:
    explicit OwnRow(const Struct& from) {
      std::memset(bytes_.data(), 0, (kInfo.size() + 63) / 64 * 8);
      Cell<Struct>::write_members({kPacked.first.data()}, bytes_.data(), from);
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

 private:
  static std::span<const std::uint32_t> offsets() {
    if constexpr (kIsPlain) {
      static const auto all = [] {
        // Only addresses are taken, so the struct need have no default constructor.
        alignas(Struct) const std::array<std::byte, sizeof(Struct)> room{};
        const auto& whole = *reinterpret_cast<const Struct*>(room.data());
        return std::apply([&](auto... each) { return std::array{each.offset_in(whole)...}; },
                          Cell<Struct>::kMembers);
      }();
      return all;
    }
    return {};
  }

  MemberCursor first_member() const { return {places_.data(), nested_columns_.data()}; }

  std::array<Place, kPlaceCount> places_;
  std::array<std::shared_ptr<NestedColumn>, kIsFlat ? 0 : kPlaceCount> nested_columns_;
};

template <>
class Members<Row> {
 public:
  static constexpr bool kIsFlat = false;
  static constexpr bool kIsPlain = false;

  MatchTarget target() { return &links_; }
  void write(std::byte* row, const Row& from) const { links_.writer->write(row, from); }
  const Row& read(const std::byte* row) const { return links_.viewer->view(row); }

 private:
  DynamicRowConverters links_;
};

/// Like Members, but for a single value, whose column is chosen at run time.
template <class T>
class SingleValue {
  static_assert(kIsMemberType<T>, "this type " WEIR_DETAIL_MEMBER_TYPES);

 public:
  StructShape shape() { return {{&Cell<T>::kInfo, 1}, places_, nested_columns_}; }

  void write(std::byte* row, const T& value) const {
    Cell<T>::write({places_.data(), nested_columns_.data()}, row, value);
  }
  const Place* read(const std::byte* row, T& value) const {
    return read_cell({places_.data(), nested_columns_.data()}, row, value);
  }

 private:
  std::array<Place, Cell<T>::kPlaceCount> places_;
  std::array<std::shared_ptr<NestedColumn>, Cell<T>::kPlaceCount> nested_columns_;
};

}  // namespace weir::detail

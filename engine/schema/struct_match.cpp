#include "schema/struct_match.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/per_thread.hpp"
#include "base/text.hpp"
#include "schema/packed_list.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

class MatchedColumn final : public NestedColumn {
 public:
  /// `written` has the places of the tuple's members that the struct sets. If `arena` is null, lists are
  /// packed in the calling thread's arena.
  MatchedColumn(Column column, std::vector<Place> written, std::shared_ptr<Arena> arena)
      : column_(std::move(column)), written_(std::move(written)), arena_(std::move(arena)) {
    if (column_.elements) blank_element_.resize(column_.elements->size());
    for (const Column& member : column_.members) {
      const auto is_its_place = [&](const Place& place) {
        return place.null_byte == member.place.null_byte && place.null_mask == member.place.null_mask;
      };
      if (std::ranges::none_of(written_, is_its_place)) unwritten_.push_back(&member);
    }
  }

  /// For a list of structs: makes each new element start as a tuple that `tuple` has reset.
  void reset_elements_by(const NestedColumn& tuple) {
    tuple.reset_tuple(blank_element_.data());
    is_blank_zero_ = std::ranges::all_of(blank_element_, [](std::byte each) { return each == std::byte{}; });
  }

  void set_tuple_null(std::byte* row) const override { column_.write(row, {}); }

  void reset_tuple(std::byte* row) const override {
    for (const Column* member : unwritten_) member->write(row, member->default_value);
    for (const Place& place : written_) place.set_null(row, false);
  }

  Elements<const std::byte> unpack(Text list) override {
    const ListElements elements(*column_.elements, list.data);
    if (are_rows_packed()) return {elements[0].bytes, elements.size(), row_size()};
    unpacked_.resize(elements.size() * row_size());
    for (std::size_t i = 0; i < elements.size(); ++i)
      unpack_element(*column_.elements, elements[i], &unpacked_[i * row_size()]);
    return {unpacked_.data(), elements.size(), row_size()};
  }

  // The rows follow room for a list's header, so that `pack` may leave them where they are.
  Elements<std::byte> new_elements(std::size_t length) override {
    const std::size_t size = length * row_size();
    if (kListHeaderSize + size > kMaxListBytes) refuse_size();
    std::byte* const first = arena().allocate(kListHeaderSize + size) + kListHeaderSize;
    if (is_blank_zero_) {
      std::memset(first, 0, size);
    } else {
      for (std::size_t at = 0; at < size; at += row_size()) std::ranges::copy(blank_element_, first + at);
    }
    return {first, length, row_size()};
  }

  Text pack(std::byte* first, std::size_t length) override {
    if (are_rows_packed()) {
      std::byte* const list = first - kListHeaderSize;
      Place{}.store(list, std::uint64_t{length});
      return {reinterpret_cast<const char*>(list), kListHeaderSize + length * row_size()};
    }
    if (const auto list = pack_list(*column_.elements, ElementRows{first, row_size()}, 0, length, arena()))
      return *list;
    refuse_size();
  }

 private:
  std::size_t row_size() const { return blank_element_.size(); }
  /// With no strings to point to, an element is the same inside a list and outside.
  bool are_rows_packed() const { return column_.elements->strings().empty(); }
  Arena& arena() const { return arena_ ? *arena_ : lists_of_this_thread(); }

  [[noreturn]] void refuse_size() const {
    throw Error(fmt::format("member '{}': {}", column_.path, kListTooLarge));
  }

  Column column_;
  std::vector<Place> written_;
  std::vector<const Column*> unwritten_;
  std::shared_ptr<Arena> arena_;
  std::vector<std::byte> blank_element_;
  bool is_blank_zero_ = true;
  std::vector<std::byte> unpacked_;
};

std::string type_name(const MemberInfo& member) {
  if (member.type == "decimal") return Type::decimal(member.precision, member.scale).name();
  if (member.type == "list") return type_name(member.members.front()) + "[]";
  return member.type == "tuple" ? "a struct" : std::string(member.type);
}

bool has_type(const MemberInfo& member, const Type& type) {
  if (type.is_nested()) return member.type == (type == Type::List ? "list" : "tuple");
  return type_name(member) == (type == Type::String ? "string" : type.name());
}

std::size_t place_count_of(const MemberInfo& member) {
  std::size_t count = 1;
  for (const MemberInfo& inner : member.members) count += place_count_of(inner);
  return count;
}

std::string inner_prefix(const MemberInfo& member) {
  return std::string(member.name) + (member.type == "list" ? "[]" : ".");
}

class StructMatcher {
 public:
  StructMatcher(StructShape shape, StructUse use) : shape_(shape), use_(use) {}

  StructMatch match(const RowLayout& layout, std::string_view owner) {
    match_.columns = match_members(shape_.members, layout.columns(), "", 0);
    if (mismatches_.empty()) return std::move(match_);
    refuse(owner);
  }

  StructMatch match(const Column& column, std::string_view kind) {
    const MemberInfo& value = shape_.members.front();
    if (!has_type(value, column.type))
      throw Error(
          fmt::format("{} '{}' is {}, and not {}", kind, column.name, column.type.name(), type_name(value)));
    match_member(value, column, column.name, 0);
    if (mismatches_.empty()) return std::move(match_);
    refuse(fmt::format("the {} {}", kind, column.name));
  }

 private:
  [[noreturn]] void refuse(std::string_view owner) const {
    throw Error(fmt::format("the struct does not fit {}:\n    {}", owner, joined(mismatches_, "\n    ")));
  }

  std::vector<Place> match_members(std::span<const MemberInfo> members, const std::vector<Column>& columns,
                                   const std::string& prefix, std::size_t index) {
    std::vector<Place> places;
    for (const MemberInfo& member : members) {
      const auto column = std::ranges::find(columns, member.name, &Column::name);
      if (column == columns.end()) {
        const auto near = near_miss(member.name, field_names({columns.begin(), columns.end()}));
        mismatches_.push_back(fmt::format("member '{}{}' has no column{}", prefix, member.name,
                                          near ? fmt::format(", though there is '{}'", *near) : ""));
      } else if (!has_type(member, column->type)) {
        mismatches_.push_back(fmt::format("member '{}{}' is {}, but its column is {}", prefix, member.name,
                                          type_name(member), column->type.name()));
      } else {
        match_member(member, *column, prefix, index);
        places.push_back(column->place);
      }
      index += place_count_of(member);
    }
    for (const Column& column : columns) {
      if (use_ != StructUse::Subscribe && !column.is_optional() &&
          std::ranges::find(members, column.name, &MemberInfo::name) == members.end())
        mismatches_.push_back(fmt::format("column '{}' cannot be NULL, and has no member", column.path));
    }
    return places;
  }

  void match_member(const MemberInfo& member, const Column& column, const std::string& prefix,
                    std::size_t index) {
    shape_.places[index] = column.place;
    match_.may_break_constraints |= (member.is_optional && column.not_null) || column.type.limit() != 0;
    if (!column.type.is_nested()) return;
    if (column.elements && !match_.lists && use_ != StructUse::PushFromAnyThread)
      match_.lists = std::make_shared<Arena>();
    std::vector<Place> written =
        match_members(member.members, column.elements ? column.elements->columns() : column.members,
                      prefix + inner_prefix(member), index + 1);
    auto matched = std::make_shared<MatchedColumn>(column, std::move(written), match_.lists);
    const MemberInfo& inner = member.members.front();
    if (column.elements && inner.type == "tuple" && !inner.is_optional && mismatches_.empty())
      matched->reset_elements_by(*shape_.nested_columns[index + 1]);
    shape_.nested_columns[index] = std::move(matched);
  }

  StructShape shape_;
  StructUse use_;
  StructMatch match_;
  std::vector<std::string> mismatches_;
};

}  // namespace

StructMatch match_struct(StructShape shape, const RowLayout& layout, std::string_view owner, StructUse use) {
  return StructMatcher(shape, use).match(layout, owner);
}

StructMatch match_value(StructShape shape, const Column& column, std::string_view kind) {
  return StructMatcher(shape, StructUse::Subscribe).match(column, kind);
}

void StructMatch::write_blank_row(const RowLayout& layout, std::byte* row) const {
  layout.write_defaults(row);
  for (const Place& place : columns) place.set_null(row, false);
}

Arena& lists_of_this_thread() { return of_this_thread<Arena>(); }

Type type_of(const MemberInfo& member) {
  if (member.type == "decimal") return Type::decimal(member.precision, member.scale);
  if (member.type == "list") return Type::list(type_of(member.members.front()));
  if (member.type == "tuple") return Type::tuple(schema_of(member.members));
  constexpr std::array kPlainKinds{Type::Bool,   Type::Int,       Type::Long,     Type::Double,
                                   Type::String, Type::Timestamp, Type::Interval, Type::Blob};
  return *std::ranges::find(kPlainKinds, member.type, [](const Type& type) { return type.name(); });
}

Schema schema_of(std::span<const MemberInfo> members) {
  Schema schema;
  for (const MemberInfo& member : members) schema.push_back({std::string(member.name), type_of(member)});
  return schema;
}

std::string null_member_message(StructShape shape, const Place& null) {
  return fmt::format("'{}' is NULL, but the struct's member is not a std::optional",
                     member_path(shape.members, &null - shape.places.data()));
}

std::string member_path(std::span<const MemberInfo> members, std::size_t index) {
  auto member = members.begin();
  for (; index >= place_count_of(*member); ++member) index -= place_count_of(*member);
  return index == 0 ? std::string(member->name)
                    : inner_prefix(*member) + member_path(member->members, index - 1);
}

}  // namespace weir::detail

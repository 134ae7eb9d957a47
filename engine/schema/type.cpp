#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "schema/schema.hpp"
#include "weir/detail/flat_row.hpp"
#include "weir/schema.hpp"

namespace weir {

struct Type::Nested {
  Schema members;
  std::string capture = {};
  std::optional<std::string> instance = {};
  std::size_t parts = 1;
  std::size_t size = 1;
  std::size_t depth = 1;
};

Type::Type(Kind kind, Nested nested) : kind_(kind) {
  nested.parts = kind == Tuple ? 1 + count_parts(nested.members) : 1;
  for (const Field& member : nested.members) {
    nested.size += member.type.size();
    nested.depth = std::max(nested.depth, member.type.depth() + 1);
  }
  nested_ = std::make_shared<const Nested>(std::move(nested));
}

Type Type::decimal(int precision, int scale) {
  Type type(Decimal);
  type.precision_ = static_cast<std::uint8_t>(precision);
  type.scale_ = static_cast<std::uint8_t>(scale);
  return type;
}

Type Type::string(std::uint32_t limit) {
  Type type(String);
  type.limit_ = limit;
  return type;
}

Type Type::tuple(Schema members) { return {Tuple, {std::move(members)}}; }

Type Type::list(Type element) { return {List, {{Field{"", std::move(element)}}}}; }

Type Type::capture(std::string name) { return {Tuple, {{}, std::move(name)}}; }

Type Type::captured_in(std::string instance, Schema columns) const {
  return {Tuple, {std::move(columns), nested_->capture, std::move(instance)}};
}

Type Type::with_members(Schema members) const {
  return {kind_, {std::move(members), nested_->capture, nested_->instance}};
}

bool Type::is_capture() const { return is_nested() && !nested_->capture.empty(); }

bool Type::is_capture_of(const std::string& instance) const {
  return is_capture() && nested_->instance == instance;
}

bool Type::contains(Kind kind) const {
  return kind_ == kind ||
         std::ranges::any_of(members(), [&](const Field& member) { return member.type.contains(kind); });
}

const Schema& Type::members() const {
  static const Schema none;
  return is_nested() ? nested_->members : none;
}

const Type& Type::element() const { return nested_->members.front().type; }

std::string Type::name() const {
  switch (kind_) {
    case Null: return "NULL";
    case Bool: return "bool";
    case Int: return "int";
    case Long: return "long";
    case Decimal: return fmt::format("decimal({},{})", precision(), scale());
    case Double: return "double";
    case String: return limit_ == 0 ? "string" : fmt::format("string({})", limit_);
    case Timestamp: return "timestamp";
    case Interval: return "interval";
    case Blob: return "blob";
    case List: return element().name() + "[]";
    case Tuple: break;
  }
  if (is_capture()) return "@" + nested_->capture;
  std::vector<std::string> names;
  for (const Field& member : members())
    names.push_back(member.name + (member.name.empty() ? "" : " ") + member.type.name());
  return fmt::format("({})", joined(names));
}

std::uint32_t Type::width() const {
  if (is_bytes()) return sizeof(detail::Text);
  switch (kind_) {
    case Bool: return sizeof(bool);
    case Int: return sizeof(std::int32_t);
    case Tuple: return 0;
    default: return is_wide_decimal() ? sizeof(Int128) : sizeof(std::int64_t);
  }
}

std::size_t Type::parts() const { return is_nested() ? nested_->parts : 1; }
std::size_t Type::size() const { return is_nested() ? nested_->size : 1; }
std::size_t Type::depth() const { return is_nested() ? nested_->depth : 1; }

bool Type::operator==(const Type& other) const {
  if (kind_ != other.kind_ || precision_ != other.precision_ || scale_ != other.scale_) return false;
  if (nested_ == other.nested_) return true;
  return nested_->capture == other.nested_->capture && nested_->instance == other.nested_->instance &&
         std::ranges::equal(members(), other.members(), [](const Field& a, const Field& b) {
           return a.name == b.name && a.type == b.type;
         });
}

}  // namespace weir

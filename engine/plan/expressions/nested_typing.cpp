#include "plan/expressions/nested_typing.hpp"

#include <set>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/captures.hpp"
#include "plan/expressions/conversions.hpp"

namespace weir::plan {
namespace {

void refuse_capture(const Expr& value) {
  if (!has_capture({{"", value->type}})) return;
  fail_at(value->where, "a capture cannot stand in a tuple or a list", "select it as a column of its own");
}

// If a list() aggregate is only indexed or sliced at constant positions from its start, limits its length.
// The top levels of a large order book are then found without listing all of it.
Expr with_length_limit(const Expr& list, const Expr& first, const Expr& last) {
  const auto is_from_start = [](const Expr& index) {
    return index->kind == Expression::Kind::Literal && !is_null(index->value) &&
           std::get<std::int64_t>(index->value) > 0;
  };
  if (list->aggregate != AggregateKind::List || !is_from_start(first) || !is_from_start(last)) return list;
  Expression shorter = *list;
  shorter.value = last->value;
  return make(std::move(shorter));
}

Expr null_of(const Expr& like) { return literal(like->where, like->type, {}); }

}  // namespace

Expr tuple_of(const Location& where, const std::vector<std::string>& names, std::vector<Expr> members) {
  Schema fields;
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < members.size(); ++i) {
    refuse_capture(members[i]);
    if (!names[i].empty() && !seen.insert(names[i]).second)
      fail_at(members[i]->where, fmt::format("the tuple has two members called '{}'", names[i]));
    fields.push_back({.name = names[i], .type = members[i]->type, .where = declaration_of(members[i])});
  }
  return call(where, Function::MakeTuple, Type::tuple(std::move(fields)), std::move(members));
}

Expr list_of(const Location& where, std::vector<Expr> elements) {
  std::vector<Expr*> values;
  for (Expr& element : elements) {
    refuse_capture(element);
    values.push_back(&element);
  }
  const Type type = Type::list(unify(values, "the elements of the list"));
  return call(where, Function::MakeList, type, std::move(elements));
}

Expr member_at(const Expr& tuple, std::size_t index, const Location& where) {
  const Field& member = tuple->type.members()[index];
  return make({.kind = Expression::Kind::Call,
               .type = member.type,
               .where = where,
               .arguments = {tuple},
               .index = index,
               .function = Function::Member,
               .may_be_null = tuple->may_be_null || !member.not_null,
               .declared_at = member.where});
}

void check_is_tuple(const Expr& value, const Location& where) {
  const std::string text = excerpt(value->where.text());
  if (value->type.is_capture()) {
    fail_at(where,
            fmt::format("the module cannot look inside the capture '{}', {}", text,
                        type_and_location(value->type, declaration_of(value))),
            "declare the column that it needs in the input's schema");
  }
  if (value->type != Type::Tuple)
    fail_at(where, fmt::format("'{}' is {}, which has no members", text, value->type.name()));
}

Expr member_called(const Expr& tuple, const std::string& name, const Location& where) {
  check_is_tuple(tuple, where);
  if (const auto index = find_field(tuple->type.members(), name); index && !name.empty())
    return member_at(tuple, *index, where);
  fail_at(where,
          fmt::format("the tuple has no member '{}': it is {}", name,
                      type_and_location(tuple->type, declaration_of(tuple))),
          suggestion(name, field_names(tuple->type.members())));
}

void check_is_list(const Expr& value, std::string_view use) {
  if (value->type != Type::List)
    fail_at(value->where, fmt::format("{} needs a list, but this is {}", use, value->type.name()),
            value->type == Type::Tuple ? "the members of a tuple t are t.name and t.*" : "");
}

Expr element_of(const Location& where, const Expr& list, const Expr& index) {
  const auto* name =
      index->kind == Expression::Kind::Literal ? std::get_if<std::string>(&index->value) : nullptr;
  if (list->type == Type::Tuple && name != nullptr) return member_called(list, *name, where);
  check_is_list(list, "an index");
  const Expr position = as_type(index, Type::Long, "an index");
  return call(where, Function::Element, list->type.element(),
              {with_length_limit(list, position, position), position});
}

Expr slice_of(const Location& where, const Expr& list, const Expr& first, const Expr& last) {
  check_is_list(list, "a slice");
  const Expr from = as_type(first, Type::Long, "an index");
  const Expr to = as_type(last, Type::Long, "an index");
  return call(where, Function::Slice, list->type, {with_length_limit(list, from, to), from, to});
}

Expr aggregate_of_tuple(AggregateKind kind, const Expr& tuple, const Location& where,
                        const AggregateCall& aggregate) {
  const Expr is_null = call(tuple->where, Function::IsNull, Type::Bool, {tuple});
  if (kind == AggregateKind::Min || kind == AggregateKind::Max) {
    const Expr alone = call(tuple->where, Function::MakeList, Type::list(tuple->type), {tuple});
    const Expr best =
        aggregate(call(tuple->where, Function::Case, alone->type, {is_null, null_of(alone), alone}));
    return element_of(where, best, literal(where, Type::Long, std::int64_t{1}));
  }
  std::vector<Expr> members;
  for (std::size_t i = 0; i < tuple->type.members().size(); ++i) {
    const Expr member = member_at(tuple, i, tuple->where);
    members.push_back(member->type == Type::Tuple ? aggregate_of_tuple(kind, member, where, aggregate)
                                                  : aggregate(member));
  }
  const Expr whole = call(where, Function::MakeTuple, tuple->type, std::move(members));
  return call(where, Function::Case, tuple->type, {aggregate(is_null), null_of(whole), whole});
}

Type column_type(const Type& type, const Location& where) {
  if (!type.is_nested() || type.is_capture()) return type == Type::Null ? Type::Int : type;
  Schema members = type.members();
  for (Field& member : members) {
    if (type == Type::Tuple && member.name.empty())
      fail_at(where, "the members of this tuple have no names",
              "write {name: value, ...}, or declare the stream's schema");
    member.type = column_type(member.type, where);
  }
  return type.with_members(std::move(members));
}

}  // namespace weir::plan

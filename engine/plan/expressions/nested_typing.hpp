// Expressions that make tuples and lists, and that take them apart.
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

/// The names are all empty for `(1, 2)`.
Expr tuple_of(const Location& where, const std::vector<std::string>& names, std::vector<Expr> members);
Expr list_of(const Location& where, std::vector<Expr> elements);

/// Unlike `member_called`, this may read a member of a capture.
Expr member_at(const Expr& tuple, std::size_t index, const Location& where);
/// Throws unless the value is a tuple whose members SQL may read, which excludes captures.
void check_is_tuple(const Expr& value, const Location& where);
Expr member_called(const Expr& tuple, const std::string& name, const Location& where);

/// `list[index]`, or `tuple['name']`.
Expr element_of(const Location& where, const Expr& list, const Expr& index);
Expr slice_of(const Location& where, const Expr& list, const Expr& first, const Expr& last);
/// Throws unless the value is a list. `use` names what needs one, for the message.
void check_is_list(const Expr& value, std::string_view use);

/// Returns the call of an aggregate on a value that is not a tuple.
using AggregateCall = std::function<Expr(const Expr& argument)>;
/// Expresses first, last, min or max of a tuple in terms of the same aggregate on other types.
Expr aggregate_of_tuple(AggregateKind kind, const Expr& tuple, const Location& where,
                        const AggregateCall& aggregate);

/// Returns the type of a column that holds values of `type`: the type of a bare NULL becomes int. Throws for
/// a tuple whose members have no names.
Type column_type(const Type& type, const Location& where);

}  // namespace weir::plan

// One aggregate that an operator computes, such as sum(x).
#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

struct Aggregate {
  AggregateKind kind;
  /// Null for count(*).
  Expr argument;
  Type result;
  Location where;
  /// For an ordered aggregate, whose argument is a tuple: the sort order of the tuple's leading members.
  std::vector<SortOrder> order = {};
  /// A quantile's fraction, or the maximum number of a list's elements that the query reads.
  Value parameter = {};

  /// `call` is an expression of kind Aggregate or WindowAggregate.
  static Aggregate of(const Expr& call) {
    return {call->aggregate, call->arguments.empty() ? nullptr : call->arguments[0],
            call->type,      call->where,
            call->order,     call->value};
  }
};

}  // namespace weir::plan

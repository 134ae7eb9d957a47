#pragma once

#include "plan/expression.hpp"

namespace weir::plan {

struct Aggregate {
  AggregateKind kind;
  /// Null for count(*).
  Expr argument;
  Type result;
  Location where;
  /// For those that take their rows in an order, whose argument is a tuple: how its first members are sorted.
  std::vector<SortOrder> order = {};
  /// A quantile's fraction, or how much of a list is read.
  Value parameter = {};

  /// `call` is an Aggregate or a WindowAggregate.
  static Aggregate of(const Expr& call) {
    return {call->aggregate, call->arguments.empty() ? nullptr : call->arguments[0],
            call->type,      call->where,
            call->order,     call->value};
  }
};

}  // namespace weir::plan

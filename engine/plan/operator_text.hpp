#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

struct OperatorText {
  std::string action;
  /// What it keeps, and whether that has a bound. Empty if it keeps nothing.
  std::string state = {};
};

std::string_view role_text(Stream::Role role);
OperatorText describe_operator(const Node& node, const Plan& plan);

}  // namespace weir::plan

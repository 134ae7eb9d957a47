#pragma once

#include "plan/plan.hpp"

namespace weir::cli {

struct OperatorText {
  std::string action;
  /// What it keeps, and whether that has a bound. Empty if it keeps nothing.
  std::string state = {};
};

OperatorText describe_operator(const plan::Node& node, const plan::Plan& plan);

}  // namespace weir::cli

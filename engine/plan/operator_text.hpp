#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

struct OperatorText {
  std::string action;
  /// What it keeps, and whether that has a bound. Empty if it keeps nothing.
  std::string state = {};
};

std::string_view role_text(Stream::Role role);

/// Whether a description gives the lengths, counts and time zones that come from the values of parameters.
enum class GivenConstants { Masked, Shown };
OperatorText describe_operator(const Node& node, const Plan& plan,
                               GivenConstants given = GivenConstants::Masked);

}  // namespace weir::plan

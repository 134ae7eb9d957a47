// Describes plan nodes in words for users, as `weir explain` shows them.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

struct OperatorText {
  std::string action;
  /// The state that the operator keeps, and whether it is bounded. Empty for a stateless operator.
  std::string state = {};
};

std::string_view role_text(Stream::Role role);

/// Whether a description shows or masks the lengths, counts and time zones that were computed from
/// `Plan::given_values`, which may be secret.
enum class GivenConstants { Masked, Shown };
OperatorText describe_operator(const Node& node, const Plan& plan,
                               GivenConstants given = GivenConstants::Masked);

}  // namespace weir::plan

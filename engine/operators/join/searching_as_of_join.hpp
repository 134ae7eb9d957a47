// The as-of join whose ON has a condition on both rows.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// The operator pairs each left row with the newest right row of its key that meets the condition.
std::unique_ptr<Operator> make_searching_as_of_join(const OperatorSetup& setup);

}  // namespace weir

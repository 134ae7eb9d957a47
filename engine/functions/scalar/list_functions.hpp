#pragma once

#include "functions/declare_function.hpp"

namespace weir {

/// Those of all the call's arguments, which are lists or NULL.
declaring::NewList<declaring::Element> all_elements(CallSite& call,
                                                    declaring::Rest<Operand::Form::List> lists);

}  // namespace weir

// List concatenation, which the list functions share with the text functions `||` and concat().
#pragma once

#include "functions/declare_function.hpp"

namespace weir {

/// Concatenates all the call's arguments, which are lists. A NULL counts as an empty list.
declaring::NewList<declaring::Element> concat_lists(CallSite& call,
                                                    declaring::Rest<Operand::Form::List> lists);

}  // namespace weir

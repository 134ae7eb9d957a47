// List concatenation, which the list functions share with the text functions `||` and concat().
#pragma once

#include "functions/declare_function.hpp"

namespace weir {

/// Concatenates all the call's arguments, which are lists. A NULL counts as an empty list.
declaring::NewList<declaring::Element> concat_lists(CallSite& call,
                                                    declaring::Rest<Operand::Form::List> lists);

/// list_sum() of decimals. The call's type must be a decimal with the elements' scale and 38 digits.
const Overload& sum_of_decimal_list();

}  // namespace weir

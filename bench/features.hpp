// What a feature of the language costs, beside the same work in Weir without it.
#pragma once

#include "market.hpp"

namespace weir::bench {

/// Bars on decimal prices, beside bars on doubles. With `turnover`, they also sum price times size.
void measure_decimals(const Market& market, bool with_turnover);
/// The standard order module, beside a copy that names the columns which it captures.
void measure_capture(const Market& market);

/// Bars behind ten modules, each of which passes their rows on.
void measure_nesting(const Market& market);

}  // namespace weir::bench

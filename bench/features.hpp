// Measures what a feature of the language costs, compared with the same work in Weir without it.
#pragma once

#include "market.hpp"

namespace weir::bench {

/// Compares bars on decimal prices with bars on doubles. With `with_turnover`, they also sum price times
/// size.
void measure_decimals(const Market& market, bool with_turnover);
/// Compares the standard `orders` module with a copy that names the columns which the original captures.
void measure_capture(const Market& market);

/// Compares bars inside ten nested modules, each of which passes their rows on, with the same query in one
/// module.
void measure_nesting(const Market& market);

}  // namespace weir::bench

// Compares a Weir table with hand-written code on a boost::unordered_flat_map.
#pragma once

#include <cstddef>

namespace weir::bench {

/// Times upserts and look-ups by symbol, in a table that has `keys` keys.
void measure_table(std::size_t keys);
/// Measures the memory, held and at its peak, that `keys` keys add to the process.
void measure_table_memory(std::size_t keys);

}  // namespace weir::bench

// A table beside a hand-written boost::unordered_flat_map.
#pragma once

#include <cstddef>

namespace weir::bench {

/// Upserts and look-ups by symbol, once the table has that many keys.
void measure_table(std::size_t keys);
/// The peak memory that so many keys add to a process.
void measure_table_memory(std::size_t keys);

}  // namespace weir::bench

// The clock, memory and result slots that a project's kernels and their helpers share.
#pragma once

#include <string>

#include <weir/detail/flat_row.hpp>

#include "base/int128.hpp"
#include "base/memory/pool.hpp"
#include "base/time/nanos.hpp"

namespace weir {

/// Generated code reads and writes the fields by their offsets.
struct KernelContext {
  /// The project's clock, which is also the time of every row being processed.
  Nanos now = kNoTime;
  /// The current input row's own time, which is earlier than `now` if the row was accepted late.
  Nanos claimed_time = kNoTime;

  /// A helper whose return value is a status stores its result in one of these three fields.
  std::int64_t word_result = 0;
  Int128 wide_result = 0;
  detail::Text text_result;

  /// Scratch memory for the values computed from one row. It lasts at most until the current input step is
  /// done.
  Arena arena;
  /// The memory of the operators' state.
  Pool pool;
  /// A buffer in which helpers build text.
  std::string scratch;
};

}  // namespace weir

#pragma once

#include <string>

#include <weir/detail/flat_row.hpp>

#include "base/int128.hpp"
#include "base/memory/pool.hpp"
#include "base/time/nanos.hpp"

namespace weir {

/// What a project's kernels and their helpers share. Generated code reads it by offset.
struct KernelContext {
  /// The project's clock, which is also the time of every row in motion.
  Nanos now = kNoTime;
  /// The time that the current input claimed: earlier than `now` if it was accepted late.
  Nanos claimed_time = kNoTime;

  /// Where a helper leaves its result when it returns a status instead.
  std::int64_t word_result = 0;
  Int128 wide_result = 0;
  detail::Text text_result;

  /// Scratch memory, for what kernels make of one row. It lasts at most until the current input is done.
  Arena arena;
  /// For state.
  Pool pool;
  /// Where helpers put text together.
  std::string scratch;
};

}  // namespace weir

// The clock, memory and result slots that a project's kernels and their helpers share.
#pragma once

#include <exception>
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
  /// What an Emitter::call_out has thrown, until the kernel has returned.
  std::exception_ptr exception;
  /// Set while the host's callbacks have left work to do before the next input step.
  bool has_deferred_work = false;
  /// False while the project runs what comes of a warm-up.
  bool is_live = true;
  /// Whether windows place a late row by `claimed_time`. If not, they place it by `now`.
  bool uses_own_times = true;
};

}  // namespace weir

// An operator's fast path: one kernel that does all the work for a typical row.
#pragma once

#include <vector>

#include "lower/emitter.hpp"
#include "plan/plan.hpp"

namespace weir {

class Operator;

/// An inlet whose typical row needs only one kernel, which makes the key, finds it, updates its state and
/// writes the output. A new key, or any other rare case, exits to the operator's C++. A FusedInput compiles
/// the same code into the push itself.
class FastPath {
 public:
  /// The kernel's status for a row that it has prepared, but that `run_slow_path` must finish.
  static constexpr lower::Status kSlowPath{-2};

  /// Emits the kernel. It returns Done if the operator's output is to be published, and Skipped if nothing is
  /// left to do.
  virtual void emit_fast_path(lower::Emitter& code) = 0;
  /// Handles any status but Done and Skipped, row errors included.
  virtual void run_slow_path(lower::Status status, const lower::Kernel& kernel, const std::byte* row) = 0;
  /// The expressions that the kernel computes besides the node's condition and outputs.
  virtual std::vector<plan::Expr> expressions() const { return {}; }
  virtual Operator& owner() = 0;
  /// False if the operator buffers its rows before they reach the kernel, which then cannot be fused into a
  /// push.
  virtual bool can_be_fused() const { return true; }

 protected:
  ~FastPath() = default;
};

}  // namespace weir

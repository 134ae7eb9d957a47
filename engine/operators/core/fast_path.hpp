#pragma once

#include <vector>

#include "lower/emitter.hpp"
#include "plan/plan.hpp"

namespace weir {

class Operator;

/// An inlet whose usual row takes one kernel, which finds the row's key and changes its state. An input can
/// make that kernel part of its own.
class FastPath {
 public:
  /// What the kernel gives for a row that it has prepared, but that `conclude` must take from there.
  static constexpr lower::Status kUnusual{-2};

  /// The kernel ends as done if the operator's output is to be published, and as skipped if nothing is left
  /// to do.
  virtual void emit_lead(lower::Emitter& code) = 0;
  /// For any other status.
  virtual void conclude_lead(lower::Status status, const lower::Kernel& kernel, const std::byte* row) = 0;
  /// Those that the kernel computes beside the node's condition and outputs.
  virtual std::vector<plan::Expr> expressions() const { return {}; }
  virtual Operator& owner() = 0;
  /// False if rows wait before they come to the kernel.
  virtual bool leads() const { return true; }

 protected:
  ~FastPath() = default;
};

}  // namespace weir

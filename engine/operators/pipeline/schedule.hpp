// Works out, when a pipeline is compiled, the order in which the scheduler would run its operators.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// Each operator in a schedule publishes at most one row for a row, so the order is known beforehand. An
/// operator that several rows may reach, as after a union, has a step for each.
struct Schedule {
  enum class Extent {
    /// One operator.
    Operator,
    /// For a row that others may follow: as far as each operator has one reader.
    Chain,
    /// For the last row of a turn: everything downstream.
    Whole,
  };

  struct Step {
    Inlet* inlet;
    /// An index of `rows`.
    std::size_t row;
    /// If false, the kernel calls the operator's C++.
    bool is_inlined = false;
    std::optional<std::size_t> output = {};
  };

  /// A row that may be published. Row 0 is the one that the pipeline is given.
  struct Row {
    /// Null if the row is given to one inlet.
    Outlet* outlet;
    /// The row that it follows from.
    std::size_t parent = 0;
    /// Whether the row leaves the pipeline through Outlet::publish.
    bool is_handed_over = false;
  };

  static Schedule of_operator(Inlet& inlet);
  /// `errors` is the rank of ERRORS, whose turn a pipeline must not pass over.
  static Schedule from(Outlet& outlet, Rank publisher, Extent extent, Rank errors);

  Extent extent;
  std::vector<Row> rows;
  /// The first `compiled_steps` are in the kernel. It queues the rows of the others for the scheduler.
  std::vector<Step> steps = {};
  std::size_t compiled_steps = 0;
};

}  // namespace weir

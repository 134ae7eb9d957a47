// How a project's rows and state lie across its partitions.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

struct Partitioning {
  std::size_t count;
  Location where;
  /// Only a single partition does without.
  std::optional<ast::Name> column = {};
  /// Inputs and tables.
  std::vector<ast::Name> broadcast = {};
};

struct PartitionPlan {
  /// By input: the column that chooses a row's partition. With none, every partition gets the row.
  std::vector<std::optional<std::size_t>> key_columns;
  /// By node: whether only broadcast rows feed it, so that it is the same in every partition.
  std::vector<bool> is_shared;
};

/// Throws a DiagnosticError with every statement that would need the rows of another partition.
PartitionPlan spread_of(const Plan& plan, const Partitioning& partitioning);

/// Whether its rows leave the partitions that make them.
inline bool leaves_partitions(const Stream& stream) {
  return stream.role == Stream::Role::Faults || (stream.role == Stream::Role::Output && stream.is_top_level);
}

}  // namespace weir::plan

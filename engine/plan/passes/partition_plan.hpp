// Decides how a project's rows and state are distributed across its partitions.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// The partitioning that a project's config asks for.
struct Partitioning {
  std::size_t count;
  Location where;
  /// The partition key. It is empty only when the project has one partition.
  std::optional<ast::Name> column = {};
  /// The inputs and tables whose rows go to every partition.
  std::vector<ast::Name> broadcast = {};
};

struct PartitionPlan {
  /// For each input, the stored column that chooses a row's partition. If there is none, every partition gets
  /// the row.
  std::vector<std::optional<std::size_t>> key_columns;
  /// For each node, whether only broadcast rows reach it, so that it is the same in every partition.
  std::vector<bool> is_shared;
};

/// Decides how rows are routed to partitions. Throws a DiagnosticError that lists every statement that would
/// need the rows of another partition.
PartitionPlan plan_partitions(const Plan& plan, const Partitioning& partitioning);

/// Whether the stream's rows are published outside the partitions that produce them.
inline bool leaves_partitions(const Stream& stream) {
  return stream.role == Stream::Role::Faults || (stream.role == Stream::Role::Output && stream.is_top_level);
}

}  // namespace weir::plan

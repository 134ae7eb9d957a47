// The two rules by which streams connect.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace weir {

/// Within a project: how `connected` fails to be a superset of `module`, a line for each column.
std::vector<std::string> superset_faults(const Schema& module, const Schema& connected);

/// Across projects: which columns of a publisher fill those of a subscriber.
struct ColumnMapping {
  /// For each column of the subscriber, the publisher's.
  std::vector<std::optional<std::size_t>> sources;

  std::vector<std::string> dropped;
  std::vector<std::string> nulled;
  std::vector<std::string> defaulted;

  /// A line for each unmatched column that looks as if it was meant to match.
  std::vector<std::string> near_misses;
  /// Unmatched NOT NULL columns with no DEFAULT. With any, the binding must be refused.
  std::vector<std::string> unfilled;

  /// The near misses, and whether nothing matches at all.
  std::vector<std::string> doubts() const;
  /// "dropped a, b; nulled c"
  std::string changes() const;
};

/// What becomes of an unmatched column that may be NULL and has a DEFAULT.
enum class Unmatched { StayNull, TakeDefault };

ColumnMapping map_columns(const Schema& publisher, const Schema& subscriber,
                          Unmatched unmatched = Unmatched::StayNull);

}  // namespace weir

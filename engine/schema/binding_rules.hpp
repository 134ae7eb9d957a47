// The two rules for binding one stream to another: the superset rule within a project, and column matching
// across projects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/schema.hpp"

namespace weir {

/// The rule within a project: `connected` must have every column of `module`. Returns a message for each
/// column that is missing or has another type.
std::vector<std::string> superset_faults(const Schema& module, const Schema& connected);

/// The rule across projects: which columns of a publisher fill those of a subscriber.
struct ColumnMapping {
  /// For each column of the subscriber, the index of the publisher's column that fills it, if any.
  std::vector<std::optional<std::size_t>> sources;

  std::vector<std::string> dropped;
  std::vector<std::string> nulled;
  std::vector<std::string> defaulted;

  /// A message for each unmatched column that looks as if it was meant to match.
  std::vector<std::string> near_misses;
  /// Unmatched NOT NULL columns with no DEFAULT. If there are any, the binding must be refused.
  std::vector<std::string> unfilled;

  /// The near misses, and one more message if no column matches at all.
  std::vector<std::string> warnings() const;
  /// A summary for people, such as "dropped a, b; nulled c".
  std::string changes() const;
};

/// What becomes of an unmatched column that may be NULL and has a DEFAULT.
enum class Unmatched { StayNull, TakeDefault };

ColumnMapping map_columns(const Schema& publisher, const Schema& subscriber,
                          Unmatched unmatched = Unmatched::StayNull);

}  // namespace weir

// The plan node of MATCH_RECOGNIZE. These enums' values go into the fingerprints of saved state, so add new
// values at the end.
#pragma once

#include <algorithm>

#include "base/time/nanos.hpp"
#include "plan/aggregate.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

/// SQL's RUNNING and FINAL: over the rows of a match so far, or over all of them.
enum class Semantics { Running, Final };

/// One instruction of a pattern's NFA program. Control passes to the next step unless the kind says
/// otherwise.
struct PatternStep {
  enum class Kind : std::uint8_t {
    /// Consumes a row that meets the variable's condition.
    Row,
    /// PreferNext and PreferTarget branch to both the next step and `target`, and differ in which has
    /// priority.
    PreferNext,
    PreferTarget,
    Jump,
    AtStart,
    AtEnd,
    Accept,
  };

  Kind kind;
  bool is_excluded = false;
  std::uint32_t variable = 0;
  std::uint32_t target = 0;
};

/// A set of pattern variables, with a flag for each. It selects the rows that those variables matched.
using Variables = std::vector<bool>;

/// Locates a row of a match. It starts at the first or last row that `variables` matched, moves `logical`
/// such rows inwards (FIRST, LAST), and then `physical` rows along the partition (PREV, NEXT).
struct Navigation {
  Variables variables;
  bool is_from_first = false;
  bool is_final = false;
  std::int64_t logical = 0;
  std::int64_t physical = 0;

  bool operator==(const Navigation&) const = default;
  bool starts_at_current_row() const {
    return !is_from_first && !is_final && logical == 0 && std::ranges::count(variables, false) == 0;
  }
};

/// The aggregates that are computed over the rows of one set of variables.
struct PatternTotals {
  Variables variables;
  bool is_final = false;
  std::vector<Aggregate> aggregates = {};
};

/// One value that a condition or a measure reads from a match.
struct PatternRead {
  enum class Of : std::uint8_t { Column, Classifier, Aggregate, MatchNumber };

  Of of;
  /// An index into the scope's `navigations` or, for an Aggregate, into its `totals`.
  std::size_t source = 0;
  /// An index into `RowPattern::held` or, for an Aggregate, into the `aggregates` of its totals.
  std::size_t index = 0;

  bool operator==(const PatternRead&) const = default;
};

/// What the conditions, or the measures, see of a match. In their expressions, Result i is `reads[i]`.
struct PatternScope {
  /// The first navigation is the current row, which is the only row that aggregates' arguments read.
  std::vector<Navigation> navigations = {};
  std::vector<PatternTotals> totals = {};
  std::vector<PatternRead> reads = {};

  bool reads_any(PatternRead::Of of) const { return std::ranges::count(reads, of, &PatternRead::of) != 0; }
  bool looks_ahead() const {
    return std::ranges::any_of(navigations, [](const Navigation& each) { return each.physical > 0; });
  }
};

/// MATCH_RECOGNIZE. In the node's outputs, Result is one of the reads of `measures`, Key is one of `keys`,
/// and RightInput is a `held` value of the row that is being emitted.
struct RowPattern {
  Location where;
  ast::MatchRecognize::Output output;
  ast::MatchRecognize::Skip skip;
  std::vector<std::string> variables = {};
  std::vector<PatternStep> program = {};
  std::vector<Expr> keys = {};
  Expr order = {};
  /// The values that are stored for each row.
  std::vector<Expr> held = {};
  /// The DEFINE condition of each variable, or null if it has none.
  std::vector<Expr> conditions = {};
  PatternScope definitions = {};
  PatternScope measures = {};
  Variables skip_target = {};
  std::optional<Nanos> within = {};
  Location within_at = {};
  /// The maximum number of rows before a match's first row that PREV can reach.
  std::int64_t rows_before = 0;

  std::vector<PatternRead> reads_of_condition(std::size_t variable) const {
    std::vector<PatternRead> reads;
    if (!conditions[variable]) return reads;
    rewritten(conditions[variable], [&](const Expr& part) -> Expr {
      if (part->kind == Expression::Kind::Result) reads.push_back(definitions.reads[part->index]);
      return nullptr;
    });
    return reads;
  }

  /// Whether a key needs state even while it has no partial match.
  bool remembers_keys() const {
    return rows_before > 0 || definitions.reads_any(PatternRead::Of::MatchNumber) ||
           measures.reads_any(PatternRead::Of::MatchNumber) ||
           std::ranges::count(program, PatternStep::Kind::AtStart, &PatternStep::kind) != 0;
  }
};

}  // namespace weir::plan

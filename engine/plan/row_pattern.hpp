// MATCH_RECOGNIZE, typed. Saved state has fingerprints of these enums, so new values go at the end.
#pragma once

#include <algorithm>

#include "plan/aggregate.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

/// SQL's RUNNING and FINAL: over the rows of a match so far, or over all of them.
enum class Semantics { Running, Final };

/// A pattern is a program of these. Each goes on to the next unless it says otherwise.
struct PatternStep {
  enum class Kind : std::uint8_t {
    /// Takes a row that meets the variable's condition.
    Row,
    /// These two go both on and to `target`, and differ in which is preferred.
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

/// For each variable, whether its rows count.
using Variables = std::vector<bool>;

/// Leads to a row: `logical` rows in from one end of those that count, and then `physical` rows on.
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

struct PatternTotals {
  Variables variables;
  bool is_final = false;
  std::vector<Aggregate> aggregates = {};
};

struct PatternRead {
  enum class Of : std::uint8_t { Column, Classifier, Aggregate, MatchNumber };

  Of of;
  /// A navigation, or for an aggregate its totals.
  std::size_t source = 0;
  /// A held value, or an aggregate among its totals.
  std::size_t index = 0;

  bool operator==(const PatternRead&) const = default;
};

/// What the conditions, or the measures, see of a match. In their expressions, Result i is `reads[i]`.
struct PatternScope {
  /// The first is the current row, which is all that the aggregates' arguments read.
  std::vector<Navigation> navigations = {};
  std::vector<PatternTotals> totals = {};
  std::vector<PatternRead> reads = {};

  bool reads_any(PatternRead::Of of) const { return std::ranges::count(reads, of, &PatternRead::of) != 0; }
  bool looks_ahead() const {
    return std::ranges::any_of(navigations, [](const Navigation& each) { return each.physical > 0; });
  }
};

/// The node's outputs are in terms of `measures`, of Key, and of RightInput: a held value of the row that is
/// given.
struct RowPattern {
  Location where;
  ast::MatchRecognize::Output output;
  ast::MatchRecognize::Skip skip;
  std::vector<std::string> variables = {};
  std::vector<PatternStep> program = {};
  std::vector<Expr> keys = {};
  Expr order = {};
  /// What is kept of each row.
  std::vector<Expr> held = {};
  /// For each variable, or null.
  std::vector<Expr> conditions = {};
  PatternScope definitions = {};
  PatternScope measures = {};
  Variables skip_target = {};
  std::optional<Nanos> within = {};
  Location within_at = {};
  /// How far PREV can reach from before a match's first row.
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

#include "plan/pattern/pattern_program.hpp"

#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {
namespace {

constexpr std::int64_t kMaxPatternParts = 500'000;
constexpr std::size_t kMaxVariables = 1000;

class ProgramWriter {
 public:
  ProgramWriter(const ExpressionBinder& constants, RowPattern& pattern, Location where)
      : constants_(constants), pattern_(pattern), where_(std::move(where)) {}

  // Declares every variable, even that of `A{0}`, for which no step is written.
  void declare_variables(const ast::Pattern& syntax) {
    for (const ast::Pattern& part : syntax.parts) declare_variables(part);
    if (syntax.kind != ast::Pattern::Kind::Variable || number_of(syntax) < pattern_.variables.size()) return;
    if (pattern_.variables.size() == kMaxVariables)
      fail_at(syntax.where, fmt::format("a pattern has at most {} variables", with_thousands(kMaxVariables)));
    pattern_.variables.push_back(syntax.variable);
  }

  void write(const ast::Pattern& syntax) {
    if (++parts_ > kMaxPatternParts) {
      fail_at(
          where_,
          fmt::format(
              "this pattern is too large with its counts and permutations written out: the limit is {} parts",
              with_thousands(kMaxPatternParts)));
    }
    switch (syntax.kind) {
      case ast::Pattern::Kind::Variable:
        return add({PatternStep::Kind::Row, is_excluded_, number_of(syntax)});
      case ast::Pattern::Kind::Start: return add({PatternStep::Kind::AtStart});
      case ast::Pattern::Kind::End: return add({PatternStep::Kind::AtEnd});
      case ast::Pattern::Kind::Choice: return write_choice(syntax);
      case ast::Pattern::Kind::Permutation: return write_permutation(syntax);
      case ast::Pattern::Kind::Exclusion: return write_exclusion(syntax);
      case ast::Pattern::Kind::Repetition: return write_repetition(syntax);
      case ast::Pattern::Kind::Sequence:
        for (const ast::Pattern& part : syntax.parts) write(part);
    }
  }

 private:
  std::uint32_t number_of(const ast::Pattern& variable) const {
    return std::ranges::find(pattern_.variables, variable.variable) - pattern_.variables.begin();
  }
  std::uint32_t here() const { return pattern_.program.size(); }
  void add(const PatternStep& step) { pattern_.program.push_back(step); }

  std::uint32_t add_branch(PatternStep::Kind kind) {
    add({kind});
    return here() - 1;
  }
  void patch_branches(const std::vector<std::uint32_t>& branches) {
    for (const std::uint32_t branch : branches) pattern_.program[branch].target = here();
  }

  template <class Write>
  void write_alternative(bool is_last, std::vector<std::uint32_t>& ends, const Write& write_it) {
    if (is_last) return write_it();
    const std::uint32_t otherwise = add_branch(PatternStep::Kind::PreferNext);
    write_it();
    ends.push_back(add_branch(PatternStep::Kind::Jump));
    patch_branches({otherwise});
  }

  void write_choice(const ast::Pattern& choice) {
    std::vector<std::uint32_t> ends;
    for (const ast::Pattern& part : choice.parts)
      write_alternative(&part == &choice.parts.back(), ends, [&] { write(part); });
    patch_branches(ends);
  }

  void write_permutation(const ast::Pattern& permutation) {
    std::vector<std::uint32_t> ends;
    std::vector<std::size_t> order(permutation.parts.size());
    std::iota(order.begin(), order.end(), 0);
    do {
      write_alternative(std::ranges::is_sorted(order, std::greater<>()), ends, [&] {
        for (const std::size_t part : order) write(permutation.parts[part]);
      });
    } while (std::ranges::next_permutation(order).found);
    patch_branches(ends);
  }

  void write_exclusion(const ast::Pattern& exclusion) {
    if (pattern_.output == ast::MatchRecognize::Output::AllRowsAndUnmatched)
      fail_at(exclusion.where, "WITH UNMATCHED ROWS gives every row, so its pattern cannot exclude any");
    const bool outer = std::exchange(is_excluded_, true);
    write(exclusion.parts.front());
    is_excluded_ = outer;
  }

  std::int64_t bound(const ast::Expression& syntax) {
    const auto [known, is_new] = bounds_.try_emplace(&syntax);
    if (is_new) known->second = constants_.amount(syntax, Type::Long, 0, "a count of repetitions");
    return known->second;
  }

  void write_repetition(const ast::Pattern& repetition) {
    const ast::Pattern& part = repetition.parts.front();
    const std::int64_t min_count = repetition.min ? bound(*repetition.min) : 0;
    const std::int64_t max_count =
        repetition.max ? bound(*repetition.max) : std::max<std::int64_t>(min_count, 1);
    if (max_count < min_count)
      fail_at(repetition.where,
              fmt::format("this asks for at least {} and at most {}", min_count, max_count));
    std::vector<std::uint32_t> exits;
    std::uint32_t latest = 0;
    for (std::int64_t count = 0; count < max_count; ++count) {
      if (count >= min_count)
        exits.push_back(add_branch(repetition.is_reluctant ? PatternStep::Kind::PreferTarget
                                                           : PatternStep::Kind::PreferNext));
      latest = here();
      write(part);
    }
    if (!repetition.max)
      add({.kind = repetition.is_reluctant ? PatternStep::Kind::PreferNext : PatternStep::Kind::PreferTarget,
           .target = latest});
    patch_branches(exits);
  }

  const ExpressionBinder& constants_;
  RowPattern& pattern_;
  Location where_;
  std::map<const ast::Expression*, std::int64_t> bounds_;
  std::int64_t parts_ = 0;
  bool is_excluded_ = false;
};

}  // namespace

void write_program(const ast::Pattern& syntax, const ExpressionBinder& constants, RowPattern& pattern) {
  ProgramWriter writer(constants, pattern, syntax.where);
  writer.declare_variables(syntax);
  writer.write(syntax);
  pattern.program.push_back({PatternStep::Kind::Accept});
}

std::vector<std::uint32_t> steps_after(const std::vector<PatternStep>& program, std::uint32_t step) {
  switch (program[step].kind) {
    case PatternStep::Kind::Accept: return {};
    case PatternStep::Kind::Jump: return {program[step].target};
    case PatternStep::Kind::PreferNext:
    case PatternStep::Kind::PreferTarget: return {step + 1, program[step].target};
    default: return {step + 1};
  }
}

// Returns, for each variable, the fewest rows that a match can have before a row of that variable. A backward
// branch only ever leads to more rows, so one forward pass finds the minimum.
std::vector<std::int64_t> min_depths(const RowPattern& pattern) {
  const auto unreached = static_cast<std::int64_t>(pattern.program.size());
  std::vector<std::int64_t> of_variables(pattern.variables.size(), unreached);
  std::vector<std::int64_t> of_steps(pattern.program.size(), unreached);
  of_steps.front() = 0;
  for (std::uint32_t at = 0; at < pattern.program.size(); ++at) {
    const PatternStep& step = pattern.program[at];
    std::int64_t depth = of_steps[at];
    if (step.kind == PatternStep::Kind::Row)
      of_variables[step.variable] = std::min(of_variables[step.variable], depth++);
    for (const std::uint32_t next : steps_after(pattern.program, at))
      of_steps[next] = std::min(of_steps[next], depth);
  }
  return of_variables;
}

}  // namespace weir::plan

#include "operators/pattern/predicate_mask.hpp"

#include "plan/pattern/pattern_program.hpp"

namespace weir {
namespace {

using plan::Expr;
using Kind = plan::Expression::Kind;

/// Each state of the DFA has an entry for every combination of conditions, so they must be few.
constexpr std::size_t kMaxDfaConditions = 10;

// Special values that stand in place of a distance.
constexpr std::int64_t kUnreached = -1;
constexpr std::int64_t kNoRow = -2;
constexpr std::int64_t kVaries = -3;

/// For each step, the distance from a row that the step takes back to the last row of `variables`.
std::vector<std::int64_t> distances_to_last(const plan::Variables& variables,
                                            const std::vector<plan::PatternStep>& program) {
  std::vector<std::int64_t> distances(program.size(), kUnreached);
  const auto takes_row = [&](std::uint32_t step) {
    return program[step].kind == plan::PatternStep::Kind::Row;
  };
  std::vector<std::pair<std::uint32_t, std::int64_t>> arrivals{{0, kNoRow}};
  while (!arrivals.empty()) {
    auto [step, distance] = arrivals.back();
    arrivals.pop_back();
    if (takes_row(step) && variables[program[step].variable]) distance = 0;
    if (distances[step] == distance || distances[step] == kVaries) continue;
    distance = distances[step] = distances[step] == kUnreached ? distance : kVaries;
    for (const std::uint32_t next : plan::steps_after(program, step))
      arrivals.emplace_back(next, takes_row(step) && distance >= 0 ? distance + 1 : distance);
  }
  return distances;
}

template <class Item, class Same = std::equal_to<>>
std::size_t find_or_append(std::vector<Item>& items, const Item& item, Same is_same = {}) {
  const std::size_t place = std::ranges::find_if(items, std::bind_front(is_same, item)) - items.begin();
  if (place == items.size()) items.push_back(item);
  return place;
}

}  // namespace

ir::Int emit_mask(lower::Expressions& values, const std::vector<Expr>& conditions) {
  lower::Emitter& code = values.code();
  ir::Int met = code.constant(0);
  for (std::int64_t bit = 0; bit < std::ssize(conditions); ++bit) {
    ir::Int is_true = code.constant(1);
    if (conditions[bit]) {
      const lower::Scalar value = values.value_of(conditions[bit]);
      is_true = code.select(code.is_null(value.null), ir::Condition::Equal, code.constant(0), value.word,
                            code.constant(0));
    }
    met = code.binary(ir::Op::Or, met, code.binary(ir::Op::ShiftLeft, is_true, bit));
  }
  return met;
}

std::optional<FixedOffsetConditions> FixedOffsetConditions::of(const plan::RowPattern& pattern) {
  const plan::PatternScope& scope = pattern.definitions;
  const auto has_fixed_offset = [](const plan::Navigation& navigation) {
    return !navigation.is_from_first && navigation.logical == 0 && navigation.physical <= 0;
  };
  const auto calls_native = [](const Expr& value) { return value && plan::calls(value, Function::Native); };
  if (std::ranges::count(scope.reads, plan::PatternRead::Of::Column, &plan::PatternRead::of) !=
          std::ssize(scope.reads) ||
      !std::ranges::all_of(scope.navigations, has_fixed_offset) ||
      std::ranges::any_of(pattern.conditions, calls_native))
    return std::nullopt;

  std::vector<std::vector<std::int64_t>> to_last;
  for (const plan::Navigation& navigation : scope.navigations)
    to_last.push_back(distances_to_last(navigation.variables, pattern.program));
  FixedOffsetConditions fixed{
      .conditions = {}, .distances = {}, .bits = std::vector<std::uint32_t>(pattern.program.size())};
  for (std::size_t at = 0; at < pattern.program.size(); ++at) {
    const plan::PatternStep& step = pattern.program[at];
    if (step.kind != plan::PatternStep::Kind::Row || !pattern.conditions[step.variable]) continue;
    bool varies = false;
    const Expr condition = plan::rewritten(pattern.conditions[step.variable], [&](const Expr& part) -> Expr {
      if (part->kind != Kind::Result) return nullptr;
      const plan::PatternRead& read = scope.reads[part->index];
      const std::int64_t distance = to_last[read.source][at];
      varies |= distance == kVaries;
      if (distance < 0) return plan::literal(part->where, part->type, {});
      const std::size_t row =
          find_or_append(fixed.distances, distance - scope.navigations[read.source].physical);
      return plan::supplied(part->where, Kind::RightInput, row * pattern.held.size() + read.index,
                            {"", part->type});
    });
    const std::size_t bit = find_or_append(fixed.conditions, condition,
                                           [](const Expr& a, const Expr& b) { return plan::same(a, b); });
    if (varies || bit == kMaxDfaConditions) return std::nullopt;
    fixed.bits[at] = 1U << bit;
  }
  return fixed;
}

PredicateMask::PredicateMask(FixedOffsetConditions fixed, const RowLayout& held, KernelContext& context,
                             ir::Backend& backend)
    : fixed_(std::move(fixed)), context_(context), absent_(held.size()), pointers_(fixed_.distances.size()) {
  held.write_defaults(absent_.data());
  lower::Emitter code;
  lower::Expressions values(code, [&](const plan::Expression& part) {
    const std::size_t count = held.columns().size();
    return code.load_column({code.row(part.index / count)}, held[part.index % count], Nullability::MaybeNull);
  });
  code.store(code.fixed(&met_), emit_mask(values, fixed_.conditions));
  kernel_ = code.finish(backend);
}

}  // namespace weir

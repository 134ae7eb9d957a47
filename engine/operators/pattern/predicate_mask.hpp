// Tests a row against all of a pattern's conditions in one kernel. The resulting bit mask is the DFA's input.
#pragma once

#include "lower/aggregate/aggregation.hpp"
#include "operators/core/state_io.hpp"
#include "operators/pattern/row_buffer.hpp"
#include "store/key_table.hpp"

namespace weir {

/// Emits code that sets a bit for each condition that is true or absent. All are computed, as branches would
/// be unpredictable.
ir::Int emit_mask(lower::Expressions& values, const std::vector<plan::Expr>& conditions);

/// The conditions of a pattern in which each step reads rows at distances that are known beforehand, so that
/// a step's result for a row is the same for every attempt.
struct FixedOffsetConditions {
  /// Extracts the pattern's conditions. Returns nothing if the pattern has other kinds of condition, or too
  /// many.
  static std::optional<FixedOffsetConditions> of(const plan::RowPattern& pattern);

  /// The distinct conditions. RightInput i is held value `i % held` of the row `distances[i / held]` back,
  /// where `held` is the number of held values.
  std::vector<plan::Expr> conditions;
  std::vector<std::int64_t> distances;
  /// For each step, the bit of its condition, or 0 if it has none.
  std::vector<std::uint32_t> bits;
};

class PredicateMask {
 public:
  PredicateMask(FixedOffsetConditions fixed, const RowLayout& held, KernelContext& context,
                ir::Backend& backend);
  PredicateMask(const PredicateMask&) = delete;
  PredicateMask& operator=(const PredicateMask&) = delete;

  /// Returns the mask of the conditions that the row meets, or nothing if one fails. That is not yet a row
  /// error, as perhaps no attempt needs that condition.
  std::optional<std::uint32_t> evaluate(const PatternRows& rows, std::int64_t position) {
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      const std::int64_t target = position - fixed_.distances[i];
      pointers_[i] = target >= rows.first() ? rows[target] : absent_.data();
    }
    if (kernel_.run(context_, pointers_.data()) != lower::Status::Done) return std::nullopt;
    return met_;
  }

 private:
  /// The kernel borrows the literals of these conditions.
  FixedOffsetConditions fixed_;
  KernelContext& context_;
  std::vector<std::byte> absent_;
  std::vector<const std::byte*> pointers_;
  std::int64_t met_ = 0;
  lower::Kernel kernel_;
};

}  // namespace weir

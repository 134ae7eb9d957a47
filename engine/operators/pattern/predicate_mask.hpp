#pragma once

#include "operators/over/frames.hpp"
#include "operators/pattern/row_buffer.hpp"

namespace weir {

/// Sets a bit for each condition that is true or absent. All are computed, as a branch would be as good as
/// random.
ir::Int emit_mask(lower::Expressions& values, const std::vector<plan::Expr>& conditions);

/// The conditions of a pattern in which each step reads rows at distances that are known beforehand, so that
/// its verdict on a row is the same for every attempt.
struct FixedOffsetConditions {
  /// Nothing if the pattern has others, or too many.
  static std::optional<FixedOffsetConditions> of(const plan::RowPattern& pattern);

  /// No two are the same. RightInput i is held value `i % held` of the row `distances[i / held]` back.
  std::vector<plan::Expr> conditions;
  std::vector<std::int64_t> distances;
  /// For each step, that of its condition, if it has one.
  std::vector<std::uint32_t> bits;
};

/// Tests a row against all of them at once.
class PredicateMask {
 public:
  PredicateMask(FixedOffsetConditions near, const RowLayout& held, KernelContext& context,
                const KernelCompiler& compile);
  PredicateMask(const PredicateMask&) = delete;
  PredicateMask& operator=(const PredicateMask&) = delete;

  /// Nothing if one fails, which it may do where no attempt needs it.
  std::optional<std::uint32_t> on(const PatternRows& rows, std::int64_t position) {
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      const std::int64_t target = position - near_.distances[i];
      pointers_[i] = target >= rows.first() ? rows[target] : absent_.data();
    }
    if (kernel_.run(context_, pointers_.data()) != lower::Status::Done) return std::nullopt;
    return met_;
  }

 private:
  /// The kernel borrows its literals.
  FixedOffsetConditions near_;
  KernelContext& context_;
  std::vector<std::byte> absent_;
  std::vector<const std::byte*> pointers_;
  std::int64_t met_ = 0;
  lower::Kernel kernel_;
};

}  // namespace weir

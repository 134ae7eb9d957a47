#pragma once

#include <deque>

#include "lower/aggregate/aggregation.hpp"
#include "lower/key_layout.hpp"
#include "operators/over/frames.hpp"
#include "operators/pattern/row_buffer.hpp"

namespace weir {

/// Supplies kernels with what a pattern's conditions, or its measures, read. Its owner first points it at the
/// rows.
///
/// A state has the aggregates of all the scope's totals, one after the other.
class PatternReads {
 public:
  PatternReads(const plan::RowPattern& pattern, const plan::PatternScope& scope, const RowLayout& held,
               const lower::KeyLayout& keys, KernelContext& context, const KernelCompiler& compile);
  PatternReads(const PatternReads&) = delete;
  PatternReads& operator=(const PatternReads&) = delete;

  lower::Supplier supplier(lower::Emitter& code) const;
  lower::Status run(const lower::Kernel& kernel) const { return kernel.run(context_, pointers_.data()); }

  /// Null stands for no row.
  void point(std::size_t navigation, const std::byte* row) {
    pointers_[kNavigations + navigation] = row != nullptr ? row : absent_.data();
  }
  void classify(std::size_t navigation, std::optional<std::size_t> variable) {
    classifiers_[navigation] = variable ? Text::of(pattern_.variables[*variable]) : Text{};
  }
  void set_key(const std::byte* record) { pointers_[kKey] = record; }
  void set_state(const std::byte* state) { pointers_[kState] = state; }
  void set_given_row(const std::byte* row) { pointers_[kGivenRow] = row; }
  void set_match_number(std::int64_t number) { match_number_ = number; }

  /// That of no rows.
  const std::vector<std::byte>& blank_state() const { return blank_; }
  bool may_fail_to_add(std::size_t totals) const { return totals_[totals].may_fail; }
  /// Adds the current row to those totals of the state. Gives the message if that fails.
  const std::string* add(std::size_t totals) const;
  /// Gives a bitwise copy of a state strings and values of its own.
  void own(std::byte* state) const;
  /// Two states have the same signature only if the same further rows give both the same results.
  void append_signature(std::string& out, std::byte* state) const;
  /// Makes those totals blank, and frees what they held.
  void clear(std::size_t totals, std::byte* state) const;

 private:
  enum Pointer : std::uint32_t { kKey, kState, kGivenRow, kNavigations };

  struct Totals {
    lower::Aggregation aggregation;
    std::size_t offset;
    std::vector<std::byte> entry = std::vector<std::byte>(aggregation.entry_size());
    lower::Kernel add = {};
    bool may_fail = false;
  };

  lower::AccumulatorSite site_of(const Totals& totals, lower::Emitter& code) const;
  lower::Scalar emit_read(lower::Emitter& code, const plan::Expression& part) const;

  const plan::RowPattern& pattern_;
  const plan::PatternScope& scope_;
  const RowLayout& held_;
  const lower::KeyLayout& keys_;
  KernelContext& context_;
  std::vector<std::byte> absent_;
  std::vector<const std::byte*> pointers_;
  std::vector<Text> classifiers_;
  std::int64_t match_number_ = 0;
  std::deque<Totals> totals_;
  std::vector<std::byte> blank_;
};

}  // namespace weir

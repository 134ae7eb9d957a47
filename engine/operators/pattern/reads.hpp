// Supplies kernels with the values that a pattern's conditions, or its measures, read.
#pragma once

#include <deque>

#include "lower/aggregate/aggregation.hpp"
#include "lower/key_layout.hpp"
#include "operators/core/state_io.hpp"
#include "operators/pattern/row_buffer.hpp"
#include "store/key_table.hpp"

namespace weir {

/// The owner points each navigation at its row before it runs a kernel.
///
/// A "state" here is a block with the aggregates of all the scope's totals, one after the other.
class PatternReads {
 public:
  PatternReads(const plan::RowPattern& pattern, const plan::PatternScope& scope, const RowLayout& held,
               const lower::KeyLayout& keys, KernelContext& context, ir::Backend& backend);
  PatternReads(const PatternReads&) = delete;
  PatternReads& operator=(const PatternReads&) = delete;

  lower::Supplier supplier(lower::Emitter& code) const;
  lower::Status run(const lower::Kernel& kernel) const { return kernel.run(context_, pointers_.data()); }

  /// Sets the row that a navigation reads. Null stands for no row.
  void point(std::size_t navigation, const std::byte* row) {
    pointers_[kNavigations + navigation] = row != nullptr ? row : absent_.data();
  }
  void classify(std::size_t navigation, std::optional<std::size_t> variable) {
    classifiers_[navigation] = variable ? Text::of(pattern_.variables[*variable]) : Text{};
  }
  void set_key(const std::byte* record) { pointers_[kKey] = record; }
  void set_state(const std::byte* state) { pointers_[kState] = state; }
  /// Sets the stored row for which an output row is being made.
  void set_source_row(const std::byte* row) { pointers_[kSourceRow] = row; }
  void set_match_number(std::int64_t number) { match_number_ = number; }

  /// The state before any row is added.
  const std::vector<std::byte>& blank_state() const { return blank_; }
  bool may_fail_to_add(std::size_t totals) const { return totals_[totals].may_fail; }
  /// Adds the current row to the totals with that index. Returns the message if that fails, or else null.
  const std::string* add(std::size_t totals) const;
  /// Turns a bitwise copy of a state into a deep one, with strings and collections of its own.
  void deepen_copy(std::byte* state) const;
  /// Two states have the same signature only if the same further rows would lead both to the same results.
  void append_signature(std::string& out, std::byte* state) const;
  /// Resets the totals with that index, and frees their memory.
  void clear(std::size_t totals, std::byte* state) const;

 private:
  enum Pointer : std::uint32_t { kKey, kState, kSourceRow, kNavigations };

  struct Totals {
    lower::Aggregation aggregation;
    std::size_t offset;
    std::vector<std::byte> entry = std::vector<std::byte>(aggregation.entry_size());
    lower::Kernel add = {};
    bool may_fail = false;
  };

  lower::AccumulatorTarget site_of(const Totals& totals, lower::Emitter& code) const;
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

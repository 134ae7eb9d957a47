// Computes a pattern's MEASURES, and turns each match into its output rows.
#pragma once

#include <span>

#include "operators/core/operator.hpp"
#include "operators/pattern/reads.hpp"

namespace weir {

class PatternMeasures {
 public:
  struct Receiver {
    /// The columns of the statement's result.
    const RowLayout& layout;
    std::function<void(const std::byte* row)> publish;
    /// Reports a row error. `row` is one of the pattern's stored rows, and not an input row.
    std::function<void(const std::string& message, const std::byte* row, Dropped dropped)> fail;
  };

  struct Match {
    /// The record of the match's key in the key table.
    const std::byte* key;
    const VisibleRows& visible;
    std::int64_t start;
    /// The step that took each row of the match.
    std::span<const std::uint32_t> steps;
  };

  PatternMeasures(const plan::Node& node, const RowLayout& held, const lower::KeyLayout& keys,
                  KernelContext& context, ir::Backend& backend, Receiver receiver);

  /// Returns false, and publishes nothing, while a NEXT waits for a row.
  bool publish(const Match& match);
  void publish_unmatched(const std::byte* row);

 private:
  std::uint32_t variable_at(const Match& match, std::size_t row) const {
    return pattern_.program[match.steps[row]].variable;
  }
  /// The position to which navigation `index` leads, once it has seen `seen` rows of its variables.
  std::optional<std::int64_t> target_of(std::size_t index, std::size_t seen) const;
  void find_rows(const Match& match);
  bool add(const Match& match, std::size_t row, plan::Semantics semantics);
  void publish_rows(const Match& match);
  void publish_row(const Match& match, std::size_t row);
  void run(const lower::Kernel& kernel, const std::byte* row);

  const plan::RowPattern& pattern_;
  const plan::PatternScope& scope_;
  Receiver receiver_;
  PatternReads reads_;
  std::vector<std::byte> state_;
  std::vector<std::byte> output_;
  /// For each navigation, the positions of its variables' rows, and how many of them are not after the
  /// current row.
  std::vector<std::vector<std::int64_t>> positions_;
  std::vector<std::size_t> seen_;
  lower::Kernel matched_;
  lower::Kernel unmatched_;
};

}  // namespace weir

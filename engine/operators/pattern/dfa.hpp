// Where a row's conditions do not depend on the attempt, all of a key's partial matches are one state, and a
// row is one look-up. States and moves are made when rows first need them.
#pragma once

#include <map>

#include "operators/pattern/row_buffer.hpp"

namespace weir {

class Dfa {
 public:
  using State = std::uint32_t;
  static constexpr State kStart = 0;

  struct Move {
    std::uint32_t number;
    State to = kStart;
    /// Of that state.
    std::uint32_t partial_matches = 0;
    /// Where their origins begin. That of the match follows them.
    std::uint32_t origins;
    /// One that is better than any before, and worse than any that the partial matches lead to.
    bool finds_match = false;
    /// Whether the earliest attempt that was open still is.
    bool keeps_head = false;
  };

  /// Whether the program has no anchor, and no empty match.
  static bool can_run(const std::vector<plan::PatternStep>& program);

  /// `bits` has, for each step that takes a row, those of the `bit_count` that must be met.
  Dfa(const std::vector<plan::PatternStep>& program, std::vector<std::uint32_t> bits, std::size_t bit_count);

  /// Valid until the next call. Null if it would be new, and the automaton is full.
  const Move* move(State from, std::uint32_t met) {
    const std::uint32_t known = table_[from << bit_count_ | met];
    return known != kUnknown ? &moves_[known] : add_move(from, met);
  }

  // These read the moves that the rows have made.

  /// The start of the earliest attempt that is open after that row.
  std::int64_t head_after(const PatternRows& rows, std::int64_t position) const;
  /// Gives the start of the match that ends there, and the step that took each of its rows.
  std::int64_t trace(const PatternRows& rows, std::int64_t end, std::vector<std::uint32_t>& steps) const;

 private:
  static constexpr std::uint32_t kUnknown = ~std::uint32_t{0};
  static constexpr std::uint32_t kNewAttempt = ~std::uint32_t{0};

  struct PartialMatch {
    std::uint32_t step;
    /// Counts the open attempts, from the earliest on.
    std::uint32_t attempt;

    auto operator<=>(const PartialMatch&) const = default;
  };
  struct Contents {
    /// In the order of preference.
    std::vector<PartialMatch> partial_matches;
    /// No further attempt starts then.
    bool has_match = false;

    auto operator<=>(const Contents&) const = default;
  };
  struct Origin {
    /// Among the partial matches before the row, or kNewAttempt.
    std::uint32_t place;
    /// The one that took the row.
    std::uint32_t step;
  };

  const Move* add_move(State from, std::uint32_t met);
  State state_of(Contents contents);
  const Move& move_of(const PatternRows& rows, std::int64_t position) const {
    return moves_[rows.attempt(position).move];
  }

  const std::vector<plan::PatternStep>& program_;
  std::vector<std::uint32_t> bits_;
  std::size_t bit_count_;
  std::vector<std::uint32_t> table_;
  std::vector<Move> moves_;
  std::vector<Origin> origins_;
  std::map<Contents, State> states_;
  std::vector<const Contents*> contents_;
};

}  // namespace weir

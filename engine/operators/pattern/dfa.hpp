// A lazy DFA, for patterns whose conditions do not depend on the attempt. All of a key's partial matches are
// one state, and a row is one look-up. States and transitions are made when first needed.
#pragma once

#include <map>

#include "operators/pattern/row_buffer.hpp"

namespace weir {

class Dfa {
 public:
  using State = std::uint32_t;
  static constexpr State kStart = 0;

  struct Transition {
    std::uint32_t number;
    State to = kStart;
    /// The number of partial matches in the state `to`.
    std::uint32_t partial_matches = 0;
    /// Where the origins of the partial matches of the state `to` begin in `origins_`. The origin of the
    /// match, if any, follows them.
    std::uint32_t origins;
    /// Whether the row completes a match. That match is preferred to any found before, and any that the
    /// partial matches lead to is preferred to it.
    bool finds_match = false;
    /// Whether the earliest attempt that was open before the row is still open.
    bool keeps_head = false;
  };

  /// Whether the program has no anchor, and no empty match.
  static bool can_run(const std::vector<plan::PatternStep>& program);

  /// A row's predicate mask has `bit_count` bits. For each step that takes a row, `bits` has the bits that
  /// must be set.
  Dfa(const std::vector<plan::PatternStep>& program, std::vector<std::uint32_t> bits, std::size_t bit_count);

  /// The transition for a row whose predicate mask is `met`, valid until the next call. It is null if it
  /// would be new and the DFA is full.
  const Transition* transition(State from, std::uint32_t met) {
    const std::uint32_t known = table_[from << bit_count_ | met];
    return known != kUnknown ? &transitions_[known] : add_transition(from, met);
  }

  // The next two functions walk back through the transitions that are recorded in the rows.

  /// The start of the earliest attempt that is open after the row at `position`.
  std::int64_t head_after(const PatternRows& rows, std::int64_t position) const;
  /// Returns the start of the match that ends at `end`, and fills `steps` with the step that took each of its
  /// rows.
  std::int64_t trace(const PatternRows& rows, std::int64_t end, std::vector<std::uint32_t>& steps) const;

 private:
  static constexpr std::uint32_t kUnknown = ~std::uint32_t{0};
  static constexpr std::uint32_t kNewAttempt = ~std::uint32_t{0};

  struct PartialMatch {
    std::uint32_t step;
    /// The index of its attempt among the open ones, earliest first.
    std::uint32_t attempt;

    auto operator<=>(const PartialMatch&) const = default;
  };
  struct Contents {
    /// In the order of preference.
    std::vector<PartialMatch> partial_matches;
    /// Whether a match has been found, after which no further attempt starts.
    bool has_match = false;

    auto operator<=>(const Contents&) const = default;
  };
  /// Where a partial match, or a match, came from in one transition.
  struct Origin {
    /// An index among the partial matches before the row, or kNewAttempt.
    std::uint32_t place;
    /// The step that took the row.
    std::uint32_t step;
  };

  const Transition* add_transition(State from, std::uint32_t met);
  State state_of(Contents contents);
  const Transition& transition_of(const PatternRows& rows, std::int64_t position) const {
    return transitions_[rows.attempt(position).transition];
  }

  const std::vector<plan::PatternStep>& program_;
  std::vector<std::uint32_t> bits_;
  std::size_t bit_count_;
  std::vector<std::uint32_t> table_;
  std::vector<Transition> transitions_;
  std::vector<Origin> origins_;
  std::map<Contents, State> states_;
  std::vector<const Contents*> contents_;
};

}  // namespace weir

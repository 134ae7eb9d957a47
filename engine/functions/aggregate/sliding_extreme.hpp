// The minimum or maximum of a sliding frame, kept as a monotonic queue so that the frame is never rescanned.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "schema/row_order.hpp"

namespace weir {

/// The values of a frame that may yet become its minimum or maximum, oldest first; the oldest is the current
/// result. The list is linked through the frame's entries, so it takes no memory of its own.
struct SlidingExtreme {
  /// A list node. Its value follows it in memory: an int64_t, an Int128, a double, a Text or a pointer to a
  /// row.
  struct Candidate {
    Candidate* older;
    Candidate* newer;
  };

  /// Null if the list is empty, in which case `newest` is undefined.
  Candidate* oldest;
  Candidate* newest;

  template <class T, Extremum kExtremum>
  static void add(SlidingExtreme* list, Candidate* added) noexcept {
    list->link<T>(added, beats<kExtremum, T>);
  }

  template <Extremum kExtremum>
  static void add_list(SlidingExtreme* list, Candidate* added, const RowLayout* elements) noexcept {
    list->link<Text>(added, [&](Text a, Text b) {
      return beats<kExtremum, std::int64_t>(compare_lists(elements, a.data, b.data), 0);
    });
  }

  template <TieWinner kTieWinner>
  static void add_row(SlidingExtreme* list, Candidate* added, const SortKeys* keys) noexcept {
    list->link<const std::byte*>(added, [&](const std::byte* a, const std::byte* b) {
      return compare_rows(*keys, a, b) < (kTieWinner == TieWinner::Newer ? 1 : 0);
    });
  }

  /// Undoes the newest `add`, but does not bring back the candidates that it has beaten. So the value must be
  /// added again.
  static void take_back(SlidingExtreme* list, const Candidate* added) noexcept {
    if (list->oldest == nullptr || list->newest != added) return;
    list->newest = added->older;
    if (list->oldest == added) list->oldest = nullptr;
  }

 private:
  template <class T, class Beats>
  [[gnu::always_inline]] void link(Candidate* added, const Beats& is_better) {
    const T value = value_of<T>(added);
    Candidate* last = oldest == nullptr ? nullptr : newest;
    while (last != nullptr && is_better(value, value_of<T>(last)))
      last = last == oldest ? nullptr : last->older;
    (last == nullptr ? oldest : last->newer) = added;
    added->older = last;
    newest = added;
  }

  template <class T>
  static T value_of(const Candidate* candidate) {
    T value;
    std::memcpy(static_cast<void*>(&value), candidate + 1, sizeof value);
    return value;
  }

  template <Extremum kExtremum, class T>
  static bool beats(T a, T b) {
    if constexpr (std::is_same_v<T, detail::Text>) {
      return beats<kExtremum>(a.view(), b.view());
    } else {
      if constexpr (std::is_same_v<T, double>) {
        if (std::isnan(a)) return true;
      }
      return kExtremum == Extremum::Max ? a > b : a < b;
    }
  }
};

}  // namespace weir

#pragma once

#include <cmath>
#include <cstdint>

#include <weir/detail/flat_row.hpp>

namespace weir {

/// The values of a frame that may yet be its minimum or maximum, oldest first; the oldest is the answer.
/// The list is threaded through the frame's own entries, so it takes no memory of its own.
struct SlidingExtreme {
  /// The value follows it: an int64_t, a double or a Text.
  struct Candidate {
    Candidate* older;
    Candidate* newer;
  };

  /// Null if there is none, and `newest` then means nothing.
  Candidate* oldest;
  Candidate* newest;

  template <class T, bool kIsMax>
  static void add(SlidingExtreme* list, Candidate* added) noexcept {
    const T value = value_of<T>(added);
    Candidate* last = list->oldest == nullptr ? nullptr : list->newest;
    while (last != nullptr && beats<kIsMax>(value, value_of<T>(last))) {
      last = last == list->oldest ? nullptr : last->older;
    }
    (last == nullptr ? list->oldest : last->newer) = added;
    added->older = last;
    list->newest = added;
  }

 private:
  template <class T>
  static T value_of(const Candidate* candidate) {
    return detail::Place{sizeof(Candidate)}.load<T>(reinterpret_cast<const std::byte*>(candidate));
  }

  template <bool kIsMax, class T>
  static bool beats(T a, T b) {
    if constexpr (std::is_same_v<T, detail::Text>) {
      return beats<kIsMax>(a.view(), b.view());
    } else {
      if constexpr (std::is_same_v<T, double>) {
        if (std::isnan(a)) return true;
      }
      return kIsMax ? a > b : a < b;
    }
  }
};

}  // namespace weir

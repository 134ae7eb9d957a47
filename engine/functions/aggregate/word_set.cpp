#include "functions/aggregate/word_set.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/hash.hpp"
#include "base/random_id.hpp"

namespace weir {
namespace {

std::int64_t& cell_for(const WordSet& set, std::int64_t word) {
  static const std::uint64_t seed = random_id();
  for (std::size_t at = multiply_fold(word ^ seed, kHashMultiplier);; ++at) {
    std::int64_t& cell = set.cells[at & (set.capacity - 1)];
    if (cell == word || cell == 0) return cell;
  }
}

void grow(WordSet& set, Pool& pool) {
  WordSet old = set;
  set.capacity = std::max<std::size_t>(2 * old.capacity, 4);
  set.cells = reinterpret_cast<std::int64_t*>(pool.allocate(set.capacity * sizeof *set.cells));
  std::fill_n(set.cells, set.capacity, 0);
  for (const std::int64_t word : std::span(old.cells, old.capacity)) {
    if (word != 0) cell_for(set, word) = word;
  }
  old.clear(pool);
}

}  // namespace

void WordSet::add(WordSet* set, std::int64_t word, Pool* pool) noexcept {
  if (word == 0) {
    set->size += std::exchange(set->has_zero, true) ? 0 : 1;
    return;
  }
  if (std::cmp_greater_equal(2 * set->size, set->capacity)) grow(*set, *pool);
  set->size += std::exchange(cell_for(*set, word), word) == 0 ? 1 : 0;
}

void WordSet::clear(Pool& pool) {
  if (cells != nullptr) pool.release(reinterpret_cast<std::byte*>(cells), capacity * sizeof *cells);
  *this = {};
}

std::vector<std::int64_t> WordSet::in_order() const {
  std::vector<std::int64_t> words(cells, cells + capacity);
  std::erase(words, 0);
  if (has_zero) words.push_back(0);
  std::ranges::sort(words);
  return words;
}

}  // namespace weir

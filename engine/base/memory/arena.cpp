#include "base/memory/arena.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "base/memory/budget.hpp"
#include "base/memory/give_back.hpp"

namespace weir {

void Arena::open_block(std::size_t min_size) {
  // Blocks double from 1 KiB to 256 KiB, so that a small arena stays small. Past 16 MiB, they are large
  // enough for huge pages.
  const std::size_t usual_size = std::size_t{1024}
                                 << (open_blocks_ < 72 ? std::min<std::size_t>(open_blocks_, 8) : 14);
  if (open_blocks_ == blocks_.size()) blocks_.emplace_back();
  LargeVector<std::byte>& block = blocks_[open_blocks_];
  if (block.size() < min_size) {
    const std::size_t size = std::max(usual_size, std::bit_ceil(min_size));
    if (const Budget* budget = Budget::current(); budget != nullptr && budget->kernel_depth == 0)
      Budget::require(size);
    const std::size_t added = size - block.size();
    block.resize(size);
    capacity_ += added;
  }
  peak_ = std::max(peak_, used_ + min_size);
  ++open_blocks_;
  next_ = block.data();
  left_ = block.size();
}

void Arena::release() {
  for (LargeVector<std::byte>& block : blocks_) give_back(block);
  *this = {};
}

bool Arena::contains(const void* memory) const {
  return std::ranges::any_of(
      std::span(blocks_).first(open_blocks_), [&](const LargeVector<std::byte>& block) {
        return std::bit_cast<std::uintptr_t>(memory) - std::bit_cast<std::uintptr_t>(block.data()) <
               block.size();
      });
}

}  // namespace weir

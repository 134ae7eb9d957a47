// Tracks which earlier code has surely run, during one forward walk over a program.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jit/ir.hpp"

namespace weir::ir {

/// A block *dominates* the current position if every path to here passes through it.
class Dominators {
 public:
  using Block = std::uint32_t;

  explicit Dominators(std::uint32_t label_count) : entered_from_(label_count) {}

  bool is_reachable() const { return is_reachable_; }
  Block current() const { return current_; }
  bool dominates(Block block) const { return blocks_[block].dominates; }

  /// Call it for an instruction that may jump. A new block follows.
  void branch_to(Label label) {
    add_edge_to(label);
    enter_child_of(current_);
  }
  /// Call it after an instruction that never falls through.
  void end_path() { is_reachable_ = false; }
  void bind(Label label) {
    if (is_reachable_) add_edge_to(label);
    if (const std::optional<Block> parent = entered_from_[label.id]) enter_child_of(*parent);
  }

 private:
  struct Node {
    Block parent;
    bool dominates;
  };

  Block nearest_dominating(Block block) const {
    while (!dominates(block)) block = blocks_[block].parent;
    return block;
  }

  void add_edge_to(Label label) {
    std::optional<Block>& common = entered_from_[label.id];
    common = common ? nearest_dominating(*common) : current_;
  }

  void enter_child_of(Block parent) {
    const Block common = nearest_dominating(parent);
    for (; current_ != common; current_ = blocks_[current_].parent) blocks_[current_].dominates = false;
    for (Block block = parent; block != common; block = blocks_[block].parent)
      blocks_[block].dominates = true;
    current_ = static_cast<Block>(blocks_.size());
    blocks_.push_back({parent, true});
    is_reachable_ = true;
  }

  std::vector<Node> blocks_{{0, true}};
  /// For each label, the last block that dominates all the jumps to it so far.
  std::vector<std::optional<Block>> entered_from_;
  Block current_ = 0;
  bool is_reachable_ = true;
};

}  // namespace weir::ir

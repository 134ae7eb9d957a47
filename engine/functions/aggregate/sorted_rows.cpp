#include "functions/aggregate/sorted_rows.hpp"

#include <algorithm>
#include <utility>

#include "base/memory/budget.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

using Node = SortedRows::Node;

std::int64_t height_of(const Node* node) { return node == nullptr ? 0 : node->height; }
std::int64_t weight_of(const Node* node) { return node == nullptr ? 0 : node->weight; }

void update_height_and_weight(Node& node) {
  node.height = 1 + std::max(height_of(node.children[0]), height_of(node.children[1]));
  node.weight = node.count + weight_of(node.children[0]) + weight_of(node.children[1]);
}

/// Rotates the subtree so that the child on `side` becomes its root.
void rotate(Node*& node, std::size_t side) {
  Node* const raised = node->children[side];
  node->children[side] = std::exchange(raised->children[1 - side], node);
  update_height_and_weight(*node);
  update_height_and_weight(*raised);
  node = raised;
}

void balance(Node*& node) {
  const std::int64_t lean = height_of(node->children[1]) - height_of(node->children[0]);
  if (std::abs(lean) < 2) return update_height_and_weight(*node);
  const std::size_t side = lean > 0 ? 1 : 0;
  Node*& heavy = node->children[side];
  if (height_of(heavy->children[1 - side]) > height_of(heavy->children[side])) rotate(heavy, 1 - side);
  rotate(node, side);
}

Node* take_first(Node*& node) {
  if (node->children[0] == nullptr) return std::exchange(node, node->children[1]);
  Node* const first = take_first(node->children[0]);
  balance(node);
  return first;
}

Node* joined_trees(Node* before, Node* after) {
  if (after == nullptr) return before;
  Node* top = take_first(after);
  top->children = {before, after};
  balance(top);
  return top;
}

}  // namespace

void SortedRows::add(Tree& tree, const std::byte* row, std::int64_t count, Pool& pool) const {
  if (Budget::is_limited() && !Budget::can_allocate(size_with_strings(layout_, row))) return;
  add_below(tree.root, {tree, row, count, pool});
}

void SortedRows::add_below(Node*& node, const Change& change) const {
  if (node == nullptr) {
    std::byte* const memory = change.pool.allocate(sizeof(Node) + layout_.size());
    copy_words(memory + sizeof(Node), change.row, layout_.size());
    keep_strings(layout_, memory + sizeof(Node), change.pool);
    node = new (memory) Node{{}, change.count, change.count, 1};
    ++change.tree.nodes;
    return;
  }
  const std::int64_t sign = compare_rows(keys_, change.row, node->row());
  node->weight += change.count;
  if (sign == 0 && ties_ == Ties::Counted) {
    node->count += change.count;
    return;
  }
  // Balance only if the height changes: balancing also reads the other child, which is seldom in the cache.
  Node*& below = node->children[sign < 0 ? 0 : 1];
  add_below(below, change);
  if (below->height == node->height) balance(node);
}

void SortedRows::remove(Tree& tree, const std::byte* row, Pool& pool, Age age) const {
  remove_below(tree.root, {tree, row, 1, pool}, age);
}

bool SortedRows::remove_below(Node*& node, const Change& change, Age age) const {
  if (node == nullptr) return false;
  const std::int64_t sign = compare_rows(keys_, change.row, node->row());
  const bool may_be_below = sign != 0 || ties_ == Ties::Kept;
  const bool is_after = sign > 0 || (sign == 0 && age == Age::Newest);
  if (!may_be_below || !remove_below(node->children[is_after ? 1 : 0], change, age)) {
    if (sign != 0) return false;
    if (--node->count == 0) {
      --change.tree.nodes;
      release(std::exchange(node, joined_trees(node->children[0], node->children[1])), change.pool);
      return true;
    }
  }
  balance(node);
  return true;
}

void SortedRows::release(Node* node, Pool& pool) const {
  release_strings(layout_, node->row(), pool);
  pool.release(reinterpret_cast<std::byte*>(node), sizeof(Node) + layout_.size());
}

void SortedRows::release_all(Node* node, Pool& pool) const {
  if (node == nullptr) return;
  for (Node* const next : node->children) release_all(next, pool);
  release(node, pool);
}

void SortedRows::clear(Tree& tree, Pool& pool) const { release_all(std::exchange(tree, {}).root, pool); }

std::pair<std::int64_t, std::int64_t> SortedRows::equal_range(const Tree& tree, const std::byte* row) const {
  const auto rows_before = [&](std::int64_t least_sign) {
    std::int64_t before = 0;
    for (const Node* node = tree.root; node != nullptr;) {
      const bool is_before = compare_rows(keys_, row, node->row()) >= least_sign;
      if (is_before) before += weight_of(node->children[0]) + node->count;
      node = node->children[is_before ? 1 : 0];
    }
    return before;
  };
  return {rows_before(1), rows_before(0)};
}

const std::byte* SortedRows::row_at(const Tree& tree, std::int64_t position) {
  for (const Node* node = tree.root;;) {
    const std::int64_t before = weight_of(node->children[0]);
    if (position >= before && position < before + node->count) return node->row();
    const std::size_t side = position < before ? 0 : 1;
    if (side == 1) position -= before + node->count;
    node = node->children[side];
  }
}

}  // namespace weir

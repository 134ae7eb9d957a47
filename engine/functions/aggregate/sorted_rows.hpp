// Order-statistic AVL trees of rows, for quantiles, distinct counts and ordered lists.
#pragma once

#include <utility>

#include "base/memory/pool.hpp"
#include "schema/row_order.hpp"

namespace weir {

/// Holds the layout and the sort order. One object serves any number of trees, which store copies of the
/// rows.
class SortedRows {
 public:
  /// A tree node. Its row follows it in memory.
  struct Node {
    std::array<Node*, 2> children;
    std::int64_t count;
    /// The sum of `count` over this node's subtree.
    std::int64_t weight;
    std::int64_t height;

    const std::byte* row() const { return reinterpret_cast<const std::byte*>(this + 1); }
  };

  /// Zeroed memory is a valid empty tree.
  struct Tree {
    Node* root;
    std::int64_t nodes;
  };

  /// How rows that compare equal are stored: as one node with a count, or as separate nodes in order of
  /// arrival.
  enum class Ties { Counted, Kept };

  SortedRows(RowLayout layout, SortKeys keys, Ties ties)
      : layout_(std::move(layout)), keys_(std::move(keys)), ties_(ties) {}

  const RowLayout& layout() const { return layout_; }
  const SortKeys& keys() const { return keys_; }

  void add(Tree& tree, const std::byte* row, std::int64_t count, Pool& pool) const;
  enum class Age { Oldest, Newest };
  /// Removes the oldest or the newest row that compares equal to `row`. The tree must hold one.
  void remove(Tree& tree, const std::byte* row, Pool& pool, Age age = Age::Oldest) const;
  void clear(Tree& tree, Pool& pool) const;

  /// Returns the positions of the first row that compares equal to `row`, and of the first that is greater.
  std::pair<std::int64_t, std::int64_t> equal_range(const Tree& tree, const std::byte* row) const;
  /// Returns the row at `position` in sorted order, counted from 0.
  static const std::byte* row_at(const Tree& tree, std::int64_t position);

  /// Visits the nodes in sorted order, until `visit` returns false.
  template <class Visit>
  static bool for_each(const Node* node, const Visit& visit) {
    return node == nullptr ||
           (for_each(node->children[0], visit) && visit(*node) && for_each(node->children[1], visit));
  }

 private:
  struct Change {
    Tree& tree;
    const std::byte* row;
    std::int64_t count;
    Pool& pool;
  };

  void add_below(Node*& node, const Change& change) const;
  bool remove_below(Node*& node, const Change& change, Age age) const;
  void release(Node* node, Pool& pool) const;
  void release_all(Node* node, Pool& pool) const;

  RowLayout layout_;
  SortKeys keys_;
  Ties ties_;
};

}  // namespace weir

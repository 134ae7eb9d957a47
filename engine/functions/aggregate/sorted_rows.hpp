#pragma once

#include "base/memory/pool.hpp"
#include "schema/row_order.hpp"

namespace weir {

/// Keeps copies of rows in an order, in AVL trees. One object serves any number of trees.
class SortedRows {
 public:
  /// Its row follows it.
  struct Node {
    std::array<Node*, 2> below;
    std::int64_t count;
    /// The counts of this node and of all below it.
    std::int64_t weight;
    std::int64_t height;

    const std::byte* row() const { return reinterpret_cast<const std::byte*>(this + 1); }
  };

  /// All zeros is an empty one.
  struct Tree {
    Node* root;
    std::int64_t nodes;
  };

  /// What becomes of rows that are equal in the order: they are one node with a count, or stay in their order
  /// of arrival.
  enum class Ties { Counted, Kept };

  SortedRows(RowLayout layout, SortKeys keys, Ties ties)
      : layout_(std::move(layout)), keys_(std::move(keys)), ties_(ties) {}

  const RowLayout& layout() const { return layout_; }
  const SortKeys& keys() const { return keys_; }

  void add(Tree& tree, const std::byte* row, std::int64_t count, Pool& pool) const;
  /// The oldest that is equal to it, which must be there.
  void remove(Tree& tree, const std::byte* row, Pool& pool) const;
  void clear(Tree& tree, Pool& pool) const;

  /// Counts from 0.
  static const std::byte* row_at(const Tree& tree, std::int64_t position);

  /// In order, for as long as `visit` gives true.
  template <class Visit>
  static bool for_each(const Node* node, const Visit& visit) {
    return node == nullptr ||
           (for_each(node->below[0], visit) && visit(*node) && for_each(node->below[1], visit));
  }

 private:
  struct Change {
    Tree& tree;
    const std::byte* row;
    std::int64_t count;
    Pool& pool;
  };

  void add_below(Node*& node, const Change& change) const;
  bool remove_below(Node*& node, const Change& change) const;
  void release(Node* node, Pool& pool) const;
  void release_all(Node* node, Pool& pool) const;

  RowLayout layout_;
  SortKeys keys_;
  Ties ties_;
};

}  // namespace weir

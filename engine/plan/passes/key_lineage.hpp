// Tracks which columns of each node hold the partition key.
#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// A dataflow analysis, which follows the partition key from a project's external inputs through all its
/// nodes.
class KeyLineage {
 public:
  /// What causes a node's rows. A Broadcast row arises in every partition, and a Keyed row in only one. None
  /// means that no input leads to the node.
  enum class Origin { None, Broadcast, Keyed };

  struct Rows {
    Origin origin = Origin::None;
    /// For each part, whether it always holds the key of the row's partition.
    std::vector<bool> holds_key;

    bool operator==(const Rows&) const = default;
  };

  /// If a table's ExternalInput is missing from `external_inputs`, the table's other writers decide its
  /// lineage.
  KeyLineage(const Plan& plan, std::map<NodeId, Rows> external_inputs);

  Origin origin_of(NodeId node) const { return rows_[node].origin; }
  Origin origin_of_table(TableId table) const { return origin_of(plan_.contents_of(table)); }
  /// The first column of the table's key that holds the partition key.
  std::optional<std::size_t> key_column_of(TableId table) const;
  /// Whether `value`, an expression of `node`, always equals the partition key.
  bool is_key(const Node& node, const Expr& value) const;
  bool has_key(const Node& node, const std::vector<Expr>& values) const;
  /// Whether `value`, which reads the right side of a join of streams, always equals the partition key.
  bool is_right_key(const Node& node, const Expr& value) const;

 private:
  Rows traced(NodeId id) const;
  Rows common_to(const std::vector<Edge>& writers, std::size_t parts) const;
  Rows of_table(const Node& contents, const Table& table) const;
  Rows of_outputs(const Node& node) const;
  void add_parts(const Node& node, const Expr& value, std::vector<bool>& parts) const;
  bool holds_key(const Edge& edge, std::size_t part) const;
  bool is_joined_to_key(const Node& node, const Expr& value) const;
  bool is_key_on_right(const Node& node, const Expr& value) const;

  const Plan& plan_;
  std::map<NodeId, Rows> external_inputs_;
  std::map<std::size_t, NodeId> intakes_;
  std::vector<Rows> rows_;
};

/// Returns the lookup of a TableJoin or a TableUpdate, or null for any other node.
const TableLookup* lookup_of(const Node& node);
/// Returns the table's column that `lookup.values[value]` is compared with, or nullopt if the index is on an
/// expression there.
std::optional<std::size_t> column_sought(const Plan& plan, const TableLookup& lookup, std::size_t value);
/// Returns the keys of a GROUP BY or a pattern, or null for any other node.
const std::vector<Expr>* keys_of(const Node& node);
const StreamJoin* stream_join_of(const Node& node);

}  // namespace weir::plan

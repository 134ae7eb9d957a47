#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

/// Follows the partition key from a project's entrances through all its nodes.
class KeyLineage {
 public:
  /// What brings a node's rows about. Rows of the second kind arise in every partition, and of the third in
  /// one.
  enum class Origin { None, Broadcast, Keyed };

  struct Rows {
    Origin origin = Origin::None;
    /// For each part, whether it always holds the key of the row's partition.
    std::vector<bool> holds_key;

    bool operator==(const Rows&) const = default;
  };

  /// A table's entrance that is left out takes after the table's other writers.
  KeyLineage(const Plan& plan, std::map<NodeId, Rows> external_inputs);

  Origin origin_of(NodeId node) const { return rows_[node].origin; }
  Origin origin_of_table(TableId table) const { return origin_of(plan_.contents_of(table)); }
  /// The first column of the table's key that holds the partition key.
  std::optional<std::size_t> key_column_of(TableId table) const;
  /// For an expression of that node.
  bool is_key(const Node& node, const Expr& value) const;
  bool has_key(const Node& node, const std::vector<Expr>& values) const;
  /// For a value of the right side of a join of streams.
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

/// What a join or an UPDATE looks up, or null.
const TableLookup* lookup_of(const Node& node);
/// The column in which that one of its values is sought, if it is a plain one.
std::optional<std::size_t> column_sought(const Plan& plan, const TableLookup& lookup, std::size_t value);
/// Of a GROUP BY or a pattern, or null.
const std::vector<Expr>* keys_of(const Node& node);
const StreamJoin* stream_join_of(const Node& node);

}  // namespace weir::plan

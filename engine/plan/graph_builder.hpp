#pragma once

#include "plan/plan.hpp"
#include "plan/query/from_columns.hpp"

namespace weir::plan {

/// A statement's place in the order written, and what names it.
struct StatementInfo {
  std::size_t number;
  std::string target;
  Location where;
};

/// A plan while its nodes are being added, in no particular order.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string project);

  Plan& plan() { return plan_; }
  Node& node(NodeId id) { return plan_.nodes[id]; }
  const std::string& path_of(StreamId stream) const { return plan_.streams[stream].path; }
  StreamId errors() const { return errors_; }
  bool is_full() const;

  StatementInfo new_step(std::string target, const Location& where) {
    return {steps_++, std::move(target), where};
  }
  NodeId add(Node node, const StatementInfo& step);

  /// A stream with no writer yet.
  StreamId add_stream(const std::string& path, Stream::Role role, Schema schema, const Location& where);
  /// Makes an Entrance one of the stream's writers.
  NodeId add_external_input(StreamId stream, ExternalInput::Of of, const Location& where);

  /// All the columns of a node.
  Edge edge_from(NodeId from) const;
  StreamView view_of(StreamId stream) const { return {stream, plan_.streams[stream].node}; }
  Edge edge_from_stream(StreamId stream) const { return edge_from(plan_.streams[stream].node); }

  /// Makes `writer`, which has its schema, one of the writers of `confluence`.
  void connect(NodeId writer, NodeId union_node) { node(union_node).inputs.push_back(edge_from(writer)); }
  void add_writer(TableId table, NodeId writer) {
    node(plan_.contents_of(table)).inputs.push_back({writer, {}, {}});
  }

 private:
  Plan plan_;
  std::size_t steps_ = 0;
  StreamId errors_ = 0;
};

/// The value widened and checked for that column of a stream or table.
Expr fitted(const Expr& value, const Field& field, const std::string& owner);
/// Gives the node that schema. Each column takes its value fitted, or for none its DEFAULT.
void fit_outputs(Node& node, const std::vector<Expr>& values, const Schema& schema, const std::string& owner);

/// Throws a diagnostic if there is none.
std::size_t column_called(const ast::Name& name, const Schema& schema, const std::string& owner);

/// A Select of all the edge's columns.
Node projection_of(Edge edge, const Location& where);

/// Gives the node these outputs, and the schema to match.
void set_outputs(Node& node, const std::vector<NamedExpr>& outputs, const Location& where);

/// For each column of `to`, the one of `from` with its name.
std::vector<std::optional<std::size_t>> columns_by_name(const Schema& from, const Schema& to);

/// Makes these the outputs of a node that only a later stage of its SELECT reads.
void hand_over_values(Node& node, const std::vector<Expr>& values, const Location& where);

}  // namespace weir::plan

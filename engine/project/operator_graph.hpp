// Creates the operator for each node of a plan, and connects the operators.
#pragma once

#include "operators/core/reject_writer.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

class Tracer;

/// The owner of the saved state that belongs to no single statement, such as the clock.
inline const StateOwner kProjectOwner{"#project"};
/// The owner of the saved state that only a project which has had a warm-up has.
inline const StateOwner kWarmUpOwner{"#warm_up"};

/// Owns a plan's operators. A node's id is its operator's rank: its place in the run order.
class OperatorGraph {
 public:
  OperatorGraph(const plan::Plan& plan, const ExecutionContext& execution_context, Tracer* tracer);

  Operator& at(plan::NodeId node) const { return *operators_[node]; }
  StreamOperator& stream(plan::StreamId stream) const {
    return static_cast<StreamOperator&>(at(plan_.streams[stream].node));
  }
  RejectWriter& rejects(plan::InputId input) const {
    return static_cast<RejectWriter&>(at(plan_.inputs[input].rejects));
  }

  /// The schedule of the last row that a node publishes in a turn.
  Schedule schedule_from(plan::NodeId node, Schedule::Extent extent = Schedule::Extent::Whole) const {
    return Schedule::from(at(node).outlet(), node, extent, errors_);
  }
  /// The node's hash tables, as in OperatorSetup::keys.
  const std::vector<SharedKeys*>& keys_of(plan::NodeId node) const { return keys_of_nodes_[node]; }

  void call_on_all(void (Operator::*method)()) const {
    for (const auto& each : operators_) (*each.*method)();
  }

  /// Removes the records that no operator uses, from the hash tables that have many.
  void collect_keys() {
    for (SharedKeys& keys : keys_) keys.collect();
  }

  std::map<Rank, StateOwner> state_owners() const;
  /// The number of live rows that each stream has emitted, and of any others. Streams that only earlier code
  /// had keep their counts, in case a later deploy brings them back.
  std::map<std::string, std::uint64_t> stream_rows() const;
  void save(StateEncoder& state) const;
  void restore(const SavedState& state);

 private:
  std::unique_ptr<Operator> make_operator(const OperatorSetup& setup) const;
  void wire();
  void add_pipelines(const ExecutionContext& execution_context);
  void connect_delays();

  const plan::Plan& plan_;
  Rank errors_;
  std::deque<SharedKeys> keys_;
  std::vector<std::vector<SharedKeys*>> keys_of_nodes_;
  std::vector<std::unique_ptr<Operator>> operators_;
  std::deque<Pipeline> pipelines_;
  std::map<std::string, std::uint64_t> restored_rows_;
};

/// The layout of the rows that an input is given: its stored columns, of which a TIME column is NOT NULL.
RowLayout input_layout(const plan::Plan& plan, plan::InputId input);
/// The part of `input_layout` that is the TIME column. It is empty if that is computed, or there is none.
std::optional<std::size_t> stored_time_column(const plan::Plan& plan, plan::InputId input);
/// Like `input_layout`, with the computed columns too.
RowLayout admitted_layout(const plan::Plan& plan, plan::InputId input);

}  // namespace weir

#include "project/operator_graph.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/assert.hpp"
#include "operators/computed_input.hpp"
#include "operators/constraint_guard.hpp"
#include "operators/native/native_module.hpp"
#include "operators/select.hpp"
#include "operators/table/table_changes.hpp"
#include "operators/table/table_contents.hpp"
#include "operators/timers/delay.hpp"
#include "plan/passes/dataflow.hpp"
#include "plan/passes/fingerprint.hpp"
#include "plan/passes/late_rows.hpp"
#include "plan/passes/shared_keys.hpp"
#include "project/tracer.hpp"

namespace weir {
namespace {

// The longest chain of operators that call each other directly. It bounds the depth of the stack.
constexpr std::size_t kMaxCallsInChain = 64;

// Once a record is this large, further operators start another table. A key takes a whole record, even if few
// of the operators have state for it.
constexpr std::size_t kMaxSharedRecordBytes = 4096;

// Makes a part (a column or a tuple's member) NOT NULL, and also the tuples that contain it.
void require_part(Schema& fields, std::size_t part) {
  auto field = fields.begin();
  for (; part >= field->type.parts(); ++field) part -= field->type.parts();
  field->not_null = true;
  if (part == 0) return;
  Schema members = field->type.members();
  require_part(members, part - 1);
  field->type = field->type.with_members(std::move(members));
}

}  // namespace

std::optional<std::size_t> stored_time_column(const plan::Plan& plan, plan::InputId input) {
  const plan::StreamId stream = plan.inputs[input].stream;
  const std::vector<plan::Expr>& computed = plan.streams[stream].computed;
  const std::optional<std::size_t> time = plan.inputs[input].time_column;
  if (!time || computed.empty()) return time;
  std::size_t computed_parts = 0;
  for (std::size_t i = 0, first = 0; first <= *time; ++i) {
    const std::size_t parts = plan.schema_of(stream)[i].type.parts();
    first += parts;
    if (computed[i] && first > *time) return std::nullopt;
    if (computed[i]) computed_parts += parts;
  }
  return *time - computed_parts;
}

RowLayout input_layout(const plan::Plan& plan, plan::InputId input) {
  Schema schema = plan.stored_schema_of(plan.inputs[input].stream);
  if (const auto time = stored_time_column(plan, input)) require_part(schema, *time);
  return RowLayout(schema);
}

RowLayout admitted_layout(const plan::Plan& plan, plan::InputId input) {
  Schema schema = plan.schema_of(plan.inputs[input].stream);
  if (const auto time = plan.inputs[input].time_column) require_part(schema, *time);
  return RowLayout(schema);
}

OperatorGraph::OperatorGraph(const plan::Plan& plan, const ExecutionContext& execution_context,
                             Tracer* tracer)
    : plan_(plan), errors_(plan::errors_node(plan)) {
  const std::vector<std::vector<std::size_t>> lineages = plan::find_shared_keys(plan);
  const std::vector<bool> has_late_rows = plan::nodes_with_late_rows(plan);
  std::map<std::size_t, SharedKeys*> keys_by_lineage;
  for (const plan::Node& node : plan.nodes) {
    OperatorSetup setup{execution_context, node, operators_.size(), {}};
    setup.has_late_rows = has_late_rows[setup.rank];
    for (const plan::Edge& edge : node.inputs) {
      WEIR_ASSERT(edge.from < setup.rank, "an operator runs after those that it reads");
      setup.inputs.push_back(at(edge.from).outlet().layout().view(edge.schema, edge.picks));
      setup.sources.push_back(&at(edge.from));
    }
    for (const std::vector<plan::Expr>& keys : plan::key_sets_of(node)) {
      SharedKeys*& shared = keys_by_lineage[lineages[setup.rank][setup.keys.size()]];
      if (shared == nullptr || !execution_context.fuses ||
          shared->table().record_size() > kMaxSharedRecordBytes)
        shared = &keys_.emplace_back(keys, execution_context.context.pool);
      setup.keys.push_back(shared);
    }
    keys_of_nodes_.push_back(setup.keys);
    operators_.push_back(make_operator(setup));
    if (tracer != nullptr && !node.is<plan::Union>())
      tracer->trace(*operators_.back(), setup.rank, execution_context.scheduler);
    if (setup.rank == errors_)
      execution_context.faults.set_error_writer(static_cast<ErrorWriter&>(*operators_.back()));
  }
  wire();
  connect_delays();
  if (execution_context.fuses) add_pipelines(execution_context);
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    if (plan.streams[id].role != plan::Stream::Role::Faults) continue;
    for (const plan::Edge& writer : plan.nodes[plan.streams[id].node].inputs) {
      static_cast<FaultWriter&>(at(writer.from)).set_stream(stream(id));
    }
  }
}

std::unique_ptr<Operator> OperatorGraph::make_operator(const OperatorSetup& setup) const {
  const plan::Node& node = setup.node;
  using Made = std::unique_ptr<Operator>;
  return node.match(
      [&](const plan::Union&) -> Made { return std::make_unique<StreamOperator>(setup); },
      [&](const plan::Select& select) -> Made {
        if (select.is_guarded) return std::make_unique<GuardedSelect>(setup);
        return std::make_unique<Select>(setup);
      },
      [&](const plan::Group&) -> Made { return make_group(setup); },
      [&](const plan::Over&) -> Made { return make_over(setup); },
      [&](const plan::AsOfJoin&) -> Made { return make_as_of_join(setup); },
      [&](const plan::IntervalJoin&) -> Made { return make_interval_join(setup); },
      [&](const plan::RowPattern&) -> Made { return make_row_pattern(setup); },
      [&](const plan::TopN&) -> Made { return make_top_n(setup); },
      [&](const plan::Ticks&) -> Made { return make_ticks(setup); },
      [&](const plan::Delay&) -> Made { return std::make_unique<Delay>(setup); },
      [&](const plan::DelayIntake&) -> Made { return std::make_unique<DelayIntake>(setup); },
      [&](const plan::Unnest&) -> Made { return make_unnest(setup); },
      [&](const plan::TableContents&) -> Made { return std::make_unique<TableContents>(setup); },
      [&](const plan::TableChanges&) -> Made { return std::make_unique<TableChanges>(setup); },
      [&](const plan::TableJoin&) -> Made { return make_table_join(setup); },
      [&](const plan::TableInsert&) -> Made { return make_table_insert(setup); },
      [&](const plan::TableUpdate&) -> Made { return make_table_update(setup); },
      [&](const plan::TableRows&) -> Made { return make_table_rows(setup); },
      [&](const plan::TableGroups&) -> Made { return make_table_groups(setup); },
      [&](const plan::NativeInstance&) -> Made { return std::make_unique<NativeModule>(setup); },
      [&](const plan::NativeOutput& output) -> Made {
        auto rows = std::make_unique<NativeOutput>(setup);
        static_cast<NativeModule&>(at(node.inputs.front().from)).connect(output.index, *rows);
        return rows;
      },
      [&](const plan::ConstraintGuard& check) -> Made {
        if (!check.computed.empty()) return std::make_unique<ComputingGuard>(setup, check);
        const plan::Edge& edge = node.inputs.front();
        RowLayout rows = at(edge.from).outlet().layout().view(check.required, edge.picks);
        return std::make_unique<ConstraintGuard>(setup, check.stream, std::move(rows), check.is_queried);
      },
      [&](const plan::ExternalInput& external_input) -> Made {
        if (setup.rank == errors_) return std::make_unique<ErrorWriter>(setup);
        const auto input = std::ranges::find(plan_.inputs, setup.rank, &plan::Input::rejects);
        if (input == plan_.inputs.end()) return std::make_unique<InputOperator>(setup);
        return std::make_unique<RejectWriter>(setup, plan_.streams[input->stream].path,
                                              admitted_layout(plan_, input - plan_.inputs.begin()),
                                              external_input.is_queried);
      });
}

void OperatorGraph::wire() {
  std::vector<std::size_t> depths(plan_.nodes.size());
  for (Rank rank = 0; rank < plan_.nodes.size(); ++rank) {
    const plan::Node& node = plan_.nodes[rank];
    for (const plan::Edge& edge : node.inputs) depths[rank] = std::max(depths[rank], depths[edge.from] + 1);
    for (std::size_t port = 0; port < node.inputs.size() && !node.follows_table(); ++port) {
      const Rank from = node.inputs[port].from;
      // A direct call must not skip over the ERRORS stream in the run order: a later row of the caller may
      // yet fail, and ERRORS must run before every operator of a higher rank.
      const bool passes_errors = from < errors_ && errors_ < rank;
      const bool may_call =
          !passes_errors && depths[from] / kMaxCallsInChain == depths[rank] / kMaxCallsInChain;
      if (node.as<plan::Union>() != nullptr) {
        static_cast<StreamOperator&>(at(rank)).add_writer(at(from).outlet(), may_call);
      } else {
        at(from).outlet().attach(at(rank).inlet(port), may_call);
      }
    }
  }
}

void OperatorGraph::add_pipelines(const ExecutionContext& execution_context) {
  for (plan::NodeId node = 0; node < operators_.size(); ++node) {
    const auto pipeline = [&](Schedule::Extent extent) -> Pipeline& {
      return pipelines_.emplace_back(execution_context, at(node).outlet().layout(),
                                     [this, node, extent] { return schedule_from(node, extent); });
    };
    Pipeline& chain = pipeline(Schedule::Extent::Chain);
    at(node).outlet().set_pipelines(chain, pipeline(Schedule::Extent::Whole));
  }
}

void OperatorGraph::connect_delays() {
  std::map<std::size_t, Delay*> delays;
  for (const auto& each : operators_) {
    if (const auto* delay = each->node().as<plan::Delay>())
      delays[delay->id] = static_cast<Delay*>(each.get());
  }
  const auto growth = std::make_shared<DelayGrowth>();
  for (const auto& [id, delay] : delays) delay->set_growth(growth);
  for (const auto& each : operators_) {
    if (const auto* intake = each->node().as<plan::DelayIntake>())
      static_cast<DelayIntake&>(*each).set_delay(*delays.at(intake->id));
  }
}

// Returns the name and fingerprint of each operator's state. Only operators that keep state are numbered, so
// that adding or removing others does not rename any saved state.
std::map<Rank, StateOwner> OperatorGraph::state_owners() const {
  std::map<Rank, StateOwner> owners;
  std::map<std::string, std::size_t> counts;
  for (Rank rank = 0; rank < plan_.nodes.size(); ++rank) {
    const plan::Node& node = plan_.nodes[rank];
    if (node.keeps_state())
      owners[rank] = {fmt::format("{}#{}", node.target, ++counts[node.target]), plan::fingerprint_of(node)};
  }
  return owners;
}

std::map<std::string, std::uint64_t> OperatorGraph::stream_rows() const {
  std::map<std::string, std::uint64_t> counts = restored_rows_;
  for (plan::StreamId id = 0; id < plan_.streams.size(); ++id) {
    const auto [all, live] = stream(id).counts();
    counts[plan_.streams[id].path] = live;
    if (all != live) counts[warm_up_count_name(plan_.streams[id].path)] = all - live;
  }
  return counts;
}

void OperatorGraph::save(StateEncoder& state) const {
  StateRows counts =
      StateWriter(state, kProjectOwner).add("streams", {{"stream", Type::String}, {"rows", Type::Long}});
  for (const auto& [path, rows] : stream_rows()) counts.add(path, static_cast<std::int64_t>(rows));
  for (const auto& [rank, owner] : state_owners()) at(rank).save(StateWriter(state, owner));
}

void OperatorGraph::restore(const SavedState& state) {
  for (const StateRow& row : StateReader(state, kProjectOwner).rows("streams"))
    restored_rows_[std::get<std::string>(row[0])] = integer_at(row, 1);
  const auto restored = [this](const std::string& name) {
    return restored_rows_.contains(name) ? restored_rows_.at(name) : 0;
  };
  const auto counts_of = [&](plan::StreamId id) {
    const std::string& path = plan_.streams[id].path;
    return StreamCounts{restored(path) + restored(warm_up_count_name(path)), restored(path)};
  };
  for (plan::StreamId id = 0; id < plan_.streams.size(); ++id) stream(id).restore_counts(counts_of(id));
  for (const auto& [rank, owner] : state_owners()) at(rank).restore(StateReader(state, owner));
  for (plan::StreamId id = 0; id < plan_.streams.size(); ++id)
    WEIR_ASSERT(stream(id).rows() == counts_of(id).all,
                "restoring one stream's row numbers changes no other stream's");
}

}  // namespace weir

#include "server/query/running_query.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cluster/binding_checks.hpp"
#include "lower/expressions.hpp"
#include "runtime/worker/worker_pause.hpp"
#include "schema/changes.hpp"

namespace weir::server {
namespace {

constexpr std::size_t kErrorMessageColumn = 2;
/// The memory of the compiled query does not count towards max_query_memory, up to this size. Even a small
/// query's plan declares all the streams and tables of its project.
constexpr std::int64_t kMaxUncountedCodeBytes = std::int64_t{32} << 20U;

void limit_memory(Budget& budget, std::size_t limit, std::int64_t for_code) {
  budget.limit_memory(
      limit + std::clamp<std::int64_t>(for_code, 0, kMaxUncountedCodeBytes),
      fmt::format("the query needs more than max_query_memory, which is {}", size_text(limit)));
}

std::vector<Slot> slots_read(const StoredTable& table, const plan::RowsRead& read) {
  std::vector<Slot> slots = table.lowest_slots(read.first);
  if (read.keys.empty() || slots.size() == table.size()) return slots;
  KernelContext context;
  lower::KeyCodec codec(table.key_layout(), context);
  for (const std::vector<Value>& key : read.keys) {
    if (const Slot slot = table.find(codec.encode(key)); slot != StoredTable::kAbsent) slots.push_back(slot);
  }
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

/// Applies a row of a table's CHANGES, in that layout, to the query's copy of the table.
void copy_change(plan::TableId copy, const RowLayout& layout, Executor& executor, const InputRow& change) {
  executor.observe_time(change.time);
  const bool removes = layout[kNewRow].place.is_null(change.row);
  executor.change_table(copy, [&](StoredTable& table) {
    std::vector<std::byte> row(table.layout().size());
    copy_columns(layout[removes ? kOldRow : kNewRow].members, change.row, table.layout().columns(),
                 row.data());
    removes ? table.remove_by_key_of(row.data()) : table.put(row.data());
  });
}

/// Returns the query's time facts: each column of a copied stream keeps the time role that it has in the
/// running project.
plan::TimeFacts inherited_time_facts(const plan::AdHocQuery& query, const plan::Plan& running,
                                     const plan::TimeFacts& times) {
  plan::TimeFacts inherited{times.has_source_of_time, {}};
  for (const auto& [original, copy] : query.streams)
    inherited.roles[query.plan.inputs[copy].rows] = times.roles.at(running.streams[original].node);
  return inherited;
}

}  // namespace

RunningQuery::RunningQuery(std::string sql, std::shared_ptr<Worker> source, const CompiledProject& running,
                           const plan::TimeFacts& times, const Registry& registry,
                           const ServerSettings& settings, std::shared_ptr<Budget> budget, Log& log)
    : source_(std::move(source)),
      running_(running.plan),
      max_backlog_(settings.max_backlog),
      budget_(std::move(budget)) {
  limit_memory(*budget_, settings.max_query_memory, kMaxUncountedCodeBytes);
  const plan::PlanRequest request{.project = "query",
                                  .module = std::make_shared<const SourceFile>("<query>", std::move(sql)),
                                  .registry = registry};
  plan::AdHocQuery query = plan::plan_ad_hoc_query(request, *running_, lower::evaluate_constant);
  Diagnostics diagnostics;
  plan::check_time(query.plan, inherited_time_facts(query, *running_, times), diagnostics);
  diagnostics.throw_if_errors();
  for (const auto& [original, copy] : query.streams) cluster::check_can_be_read(running, original);
  for (const auto& [original, copy, rows] : query.tables)
    cluster::check_can_be_read(running, running_->tables[original].stream);
  streams_ = std::move(query.streams);
  tables_ = std::move(query.tables);
  result_ = query.result;
  is_live_ = query.is_live;
  rows_left_ = query.max_rows.value_or(-1);

  ProjectSettings own;
  own.executor.kernels = running.settings.executor.kernels;
  // Each partition has its own clock, so the rows of a partitioned project do not arrive in time order.
  if (running.partition_plan || !running.settings.executor.uses_own_times())
    own.executor.late = LatePolicy::Accept;
  plan_ = std::make_shared<const plan::Plan>(std::move(query.plan));
  worker_ = std::make_shared<Worker>(CompiledProject{plan_, own}, log, std::make_shared<WorkerGroup>());
  limit_memory(*budget_, settings.max_query_memory, budget_->bytes_in_use());
}

void RunningQuery::stop() {
  budget_->cancel("the query has ended");
  if (channel_) channel_->abandon();
  worker_->request_end(EndReason::Interrupted);
}

bool RunningQuery::attach(RunningProject& source) {
  if (source.executor().shared_plan() != running_) return false;
  const plan::Plan& running = *running_;
  first_time_ = source.executor().now();
  std::vector<ChannelTarget> targets;
  std::vector<InputRoute> routes;
  const auto add_stream = [&](plan::StreamId stream, InputRoute route) {
    targets.push_back(whole_stream(running, stream, static_cast<std::uint32_t>(targets.size())));
    routes.push_back(std::move(route));
  };
  for (const auto& [original, copy, rows] : tables_) {
    const plan::Table& table = running.tables[original];
    const StoredTable& stored = source.executor().table(original);
    const std::vector<Slot> slots = slots_read(stored, rows);
    {
      const Budget::Scope scope(*budget_);
      copies_.emplace_back(RowLayout(table.schema)).copy(stored, slots);
    }
    const RowLayout changes(running.schema_of(table.changes));
    add_stream(table.changes, {.source = {}, .bypass = std::bind_front(copy_change, copy, changes)});
  }
  for (const auto& [original, copy] : streams_)
    add_stream(original,
               InputRoute::of_binding(plan_, copy, running.uri_of(original), &running.schema_of(original)));
  if (!is_live_) return true;
  channel_ = std::make_shared<Channel>(ChannelSize{}, source_->waker(), worker_->waker());
  worker_->add_input({channel_, std::move(routes)});
  source.outputs().add({.channel = channel_,
                        .targets = std::move(targets),
                        .carries_clock = true,
                        .reader = OutputChannel::Reader::Client,
                        .max_bytes = max_backlog_,
                        .on_overflow = [budget = budget_, max_backlog = max_backlog_] {
                          budget->cancel(fmt::format("this query is too slow: it fell more than {} behind",
                                                     size_text(max_backlog)));
                        }});
  return true;
}

void RunningQuery::load_tables() {
  WorkerPause(*worker_, {}).project().instance().session()->run_input([this](Executor& executor) {
    if (rows_left_ > 0) executor.graph().stream(result_).subscribe(*this);
    if (first_time_ != kNoTime) executor.advance_to(first_time_);
    executor.load_tables([this](std::deque<StoredTable>& tables) {
      for (const plan::AdHocQuery::CopiedTable& copied : tables_) {
        RowSet& rows = copies_.front();
        StoredTable& table = tables[copied.copy];
        rows.sort_by_key();

        for (const std::byte* row : rows.rows()) table.insert(row);
        copies_.pop_front();
      }
    });
  });
}

std::unique_ptr<RowSet> RunningQuery::run_once() {
  const WorkerPause pause(*worker_, {});
  const OperatorGraph& graph = pause.project().executor().graph();
  StreamOperator& errors = graph.stream(plan_->stream_at("ERRORS", {}));
  auto rows = std::make_unique<RowSet>(graph.stream(result_).layout());
  RowSet failures(errors.layout(), 1);
  graph.stream(result_).subscribe(*rows);
  errors.subscribe(failures);
  load_tables();
  if (failures.rows().empty()) return rows;
  const std::vector<Value> failure = failures.layout().read(failures.rows().front());
  fail_at({}, std::get<std::string>(failure[kErrorMessageColumn]) + ", in the row " +
                  std::get<std::string>(failure.back()));
}

void RunningQuery::receive(const std::byte* /*row*/) {
  if (--rows_left_ == 0) worker_->request_end(EndReason::Interrupted);
}

void RunningQuery::run_live() { WorkerLoop(*worker_, WorkerLoop::Mode::Recorded).run(); }

}  // namespace weir::server

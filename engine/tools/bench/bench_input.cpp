#include "tools/bench/bench_input.hpp"

#include <algorithm>
#include <map>

#include "runtime/channel/batch_state.hpp"
#include "runtime/durability/output_backfill.hpp"
#include "runtime/endpoints/health_context.hpp"

namespace weir::tools {
namespace {

using Batches = std::vector<std::unique_ptr<Batch>>;

ExecutorOptions options_for(const CompiledProject& project, Tracer* tracer) {
  ExecutorOptions options = project.settings.executor;
  for (auto& [name, driver] : options.stores) driver = nullptr;
  options.tracer = tracer;
  return options;
}

Batches rows_of(Source& source, RowBatch rows, std::size_t max_rows, Log& log) {
  HealthContext context(source, log);
  source.open(context, {});
  Batches batches;
  for (bool has_more = true; has_more && max_rows != 0; max_rows -= std::min(max_rows, rows.size())) {
    batches.push_back(std::make_unique<Batch>(std::min(max_rows, ChannelSize{}.batch_rows)));
    has_more = source.read(point(rows, *batches.back()));
  }
  source.close();
  return batches;
}

// Runs the publisher once, and adds the rows of its bindings to the inputs of its subscribers.
void forward_to_subscribers(ProjectId publisher, const Topology& topology,
                            std::vector<BenchInput>& bench_inputs) {
  struct SubscriberChannel {
    std::shared_ptr<Channel> channel = channel_within_thread();
    std::vector<InputRoute> routes;
  };
  std::map<ProjectId, SubscriberChannel> channels;
  BenchInput::BenchRun bench_run(bench_inputs[publisher], topology.projects[publisher]);
  std::deque<ChannelWriter> writers;
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher != publisher) continue;
    auto& [channel, routes] = channels[binding.subscriber];
    routes.push_back(InputRoute::of_binding(topology.projects[binding.subscriber].plan, binding.input,
                                            topology.publisher_uri(binding),
                                            &topology.plan(publisher).schema_of(binding.stream)));
    const ChannelTarget target{
        {}, routes.back().source.layout, static_cast<std::uint32_t>(routes.size() - 1)};
    writers.emplace_back(bench_run.executor(), binding.stream, target, *channel,
                         ChannelWriter::FullBatch::Send);
  }
  if (!channels.empty()) bench_run.run_all();
  for (const auto& [subscriber, inbound] : channels) {
    inbound.channel->send();
    Batches batches;
    while (std::unique_ptr<Batch> batch = inbound.channel->receive().batch)
      batches.push_back(std::move(batch));
    bench_inputs[subscriber].add(inbound.routes, std::move(batches));
  }
}

}  // namespace

void BenchInput::add(const std::vector<InputRoute>& routes, Batches batches) {
  const auto priority = static_cast<std::uint32_t>(unmerged_.size());
  std::vector<journal::RowEvent>& rows = unmerged_.emplace_back();
  for (std::unique_ptr<Batch>& batch : batches) {
    for (const Batch::Entry& entry : batch->entries()) {
      if (!entry.is_control_message) rows.push_back({routes_.size() + entry.binding, {priority}, entry});
    }
    batches_.push_back(std::move(batch));
  }
  routes_.insert(routes_.end(), routes.begin(), routes.end());
}

// Rows that are out of time order within one channel stay in that order.
void BenchInput::merge() {
  std::vector<std::span<const journal::RowEvent>> left(unmerged_.begin(), unmerged_.end());
  while (true) {
    std::erase_if(left, [](const auto& rows) { return rows.empty(); });
    if (left.empty()) break;
    auto& first = *std::ranges::min_element(left, {}, [](const auto& rows) { return rows.front().row.time; });
    rows_.push_back(first.front());
    first = first.subspan(1);
  }
  unmerged_.clear();
}

BenchInput::BenchRun::BenchRun(const BenchInput& bench_input, const CompiledProject& project, Tracer* tracer)
    : bench_input_(bench_input), executor_(project.plan, options_for(project, tracer), log_) {
  for (const InputRoute& route : bench_input.routes_)
    admissions_.emplace_back(executor_, *find_input(*project.plan, route.source.input), route.source,
                             Admission::Options{route.unchecked});
}

void BenchInput::BenchRun::run_all() {
  for (std::size_t row = 0; row < bench_input_.size(); ++row) run(row);
  executor_.finish();
}

std::vector<BenchInput> bench_inputs_of(const Topology& topology, Endpoints& endpoints, std::size_t max_rows,
                                        Log& log) {
  std::vector<BenchInput> bench_inputs(topology.projects.size());
  for (const Endpoints::In& in : endpoints.sources) {
    bench_inputs[in.project].add(
        {InputRoute::of_source(topology.projects[in.project].plan, in.input, in.source->name())},
        rows_of(*in.source, rows_for(in, topology.plan(in.project)), max_rows, log));
  }
  for (const ProjectId project : topology.order) {
    bench_inputs[project].merge();
    forward_to_subscribers(project, topology, bench_inputs);
  }
  return bench_inputs;
}

}  // namespace weir::tools

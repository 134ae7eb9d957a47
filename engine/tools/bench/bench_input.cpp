#include "tools/bench/bench_input.hpp"

#include <algorithm>
#include <map>

#include "runtime/durability/output_backfill.hpp"

namespace weir::tools {
namespace {

using Batches = std::vector<std::unique_ptr<Batch>>;

MachineOptions options_for(const CompiledProject& project, Tracer* tracer) {
  MachineOptions options = project.settings.machine;
  for (auto& [name, driver] : options.stores) driver = nullptr;
  options.tracer = tracer;
  return options;
}

Batches rows_of(Source& source, std::size_t most_rows) {
  source.open();
  Batches batches;
  for (bool has_more = true; has_more && most_rows != 0; most_rows -= batches.back()->entries().size()) {
    batches.push_back(std::make_unique<Batch>(std::min(most_rows, ChannelSize{}.batch_rows)));
    has_more = source.read(*batches.back());
  }
  return batches;
}

void pass_on(ProjectId publisher, const Topology& topology, std::vector<Rehearsal>& rehearsals) {
  struct Way {
    std::shared_ptr<Channel> channel = channel_within_thread();
    std::vector<Inflow> inflows;
  };
  std::map<ProjectId, Way> ways;
  Rehearsal::Performance performance(rehearsals[publisher], topology.projects[publisher]);
  std::deque<Feed> feeds;
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher != publisher) continue;
    auto& [channel, inflows] = ways[binding.subscriber];
    inflows.push_back(Inflow::of_binding(topology.projects[binding.subscriber].plan, binding.input,
                                         topology.publisher_uri(binding),
                                         &topology.plan(publisher).schema_of(binding.stream)));
    const FeedTarget target{{}, inflows.back().way.layout, static_cast<std::uint32_t>(inflows.size() - 1)};
    feeds.emplace_back(performance.machine(), binding.stream, target, *channel, Feed::FullBatch::Send);
  }
  if (!ways.empty()) performance.run_all();
  for (const auto& [subscriber, way] : ways) {
    way.channel->send();
    Batches batches;
    while (std::unique_ptr<Batch> batch = way.channel->receive().batch) batches.push_back(std::move(batch));
    rehearsals[subscriber].add(way.inflows, std::move(batches));
  }
}

}  // namespace

void Rehearsal::add(const std::vector<Inflow>& inflows, Batches batches) {
  const auto rank = static_cast<std::uint32_t>(unmerged_.size());
  std::vector<journal::RowEvent>& rows = unmerged_.emplace_back();
  for (std::unique_ptr<Batch>& batch : batches) {
    for (const Batch::Entry& entry : batch->entries())
      rows.push_back({.way = inflows_.size() + entry.binding,
                      .rank = rank,
                      .row = entry.row,
                      .time = entry.time,
                      .claimed_time = entry.claimed_time,
                      .origin = entry.origin,
                      .rejection = entry.rejection});
    batches_.push_back(std::move(batch));
  }
  inflows_.insert(inflows_.end(), inflows.begin(), inflows.end());
}

// A channel's own rows may be out of order, and stay so.
void Rehearsal::merge() {
  std::vector<std::span<const journal::RowEvent>> left(unmerged_.begin(), unmerged_.end());
  while (true) {
    std::erase_if(left, [](const auto& rows) { return rows.empty(); });
    if (left.empty()) break;
    auto& first = *std::ranges::min_element(left, {}, [](const auto& rows) { return rows.front().time; });
    rows_.push_back(first.front());
    first = first.subspan(1);
  }
  unmerged_.clear();
}

Rehearsal::Performance::Performance(const Rehearsal& rehearsal, const CompiledProject& project,
                                    Tracer* tracer)
    : rehearsal_(rehearsal), machine_(project.plan, options_for(project, tracer), log_) {
  for (const Inflow& inflow : rehearsal.inflows_)
    gateways_.emplace_back(machine_, *find_input(*project.plan, inflow.way.input), inflow.way,
                           inflow.unchecked);
}

void Rehearsal::Performance::run_all() {
  for (std::size_t row = 0; row < rehearsal_.size(); ++row) run(row);
  machine_.finish();
}

std::vector<Rehearsal> rehearsals_of(const Topology& topology, Endpoints& endpoints, std::size_t most_rows) {
  std::vector<Rehearsal> rehearsals(topology.projects.size());
  for (const Endpoints::In& in : endpoints.sources) {
    rehearsals[in.project].add(
        {Inflow::of_source(topology.projects[in.project].plan, in.input, in.source->name())},
        rows_of(*in.source, most_rows));
  }
  for (const ProjectId project : topology.order) {
    rehearsals[project].merge();
    pass_on(project, topology, rehearsals);
  }
  return rehearsals;
}

}  // namespace weir::tools

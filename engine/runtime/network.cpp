#include "runtime/network.hpp"

#include <limits>

#include "schema/widening.hpp"

namespace weir {
namespace {

constexpr std::size_t kNoSource = std::numeric_limits<std::size_t>::max();

class ChannelLayer {
 public:
  ChannelLayer(Network& network, const Topology& topology, const Endpoints& endpoints,
               const ChannelSize& size)
      : network_(network), topology_(topology), endpoints_(endpoints), size_(size) {}

  void lay() {
    for (const ProjectId project : topology_.order) lay_inputs(project);
    for (std::size_t sink = 0; sink < endpoints_.sinks.size(); ++sink) lay_sink(sink);
  }

 private:
  // On a tie the source listed first wins, also when its rows come through other projects.
  void lay_inputs(ProjectId project) {
    std::map<std::pair<std::size_t, ProjectId>, std::vector<const Binding*>> ranked;
    for (std::size_t source = 0; source < endpoints_.sources.size(); ++source) {
      if (endpoints_.sources[source].project == project) ranked[{source, project}] = {};
    }
    for (const Binding& binding : topology_.bindings) {
      if (binding.subscriber == project)
        ranked[{first_sources_.at(binding.publisher), binding.publisher}].push_back(&binding);
    }
    first_sources_[project] = ranked.empty() ? kNoSource : ranked.begin()->first.first;
    for (const auto& [rank, bindings] : ranked) {
      if (bindings.empty()) {
        lay_source(rank.first);
      } else {
        lay_bindings(bindings);
      }
    }
  }

  void lay_source(std::size_t index) {
    const auto& [project, input, source] = endpoints_.sources[index];
    Worker& worker = network_.workers[project];
    Channel& channel = network_.channels.emplace_back(size_, network_.sources[index], worker.bell());
    network_.sources[index].attach(channel);
    worker.add_input(channel, {{input, source->name()}});
  }

  // All the bindings of two projects share a channel, which keeps the publisher's order across streams.
  void lay_bindings(const std::vector<const Binding*>& bindings) {
    Worker& publisher = network_.workers[bindings.front()->publisher];
    Worker& subscriber = network_.workers[bindings.front()->subscriber];
    const plan::Plan& plan = subscriber.machine().plan();
    Channel& channel = network_.channels.emplace_back(size_, publisher.bell(), subscriber.bell());
    std::vector<Inflow> inflows;
    for (const Binding* binding : bindings) {
      const FeedTarget target{RowLayout(plan.schema_of(plan.inputs[binding->input].stream)),
                              binding->columns.sources, static_cast<std::uint32_t>(inflows.size()),
                              subscriber.machine().port(binding->input).time};
      publisher.add_output(channel, binding->stream, target);
      inflows.push_back({binding->input, topology_.publisher_uri(*binding)});
      const Schema& published = publisher.machine().plan().schema_of(binding->stream);
      for (std::size_t i = 0; i < target.sources.size(); ++i) {
        if (target.sources[i] && !always_fits(published[*target.sources[i]], target.layout[i]))
          inflows.back().unchecked.push_back(target.layout[i]);
      }
    }
    subscriber.add_input(channel, std::move(inflows));
  }

  void lay_sink(std::size_t index) {
    const auto& [project, stream, sink] = endpoints_.sinks[index];
    Worker& worker = network_.workers[project];
    Channel& channel = network_.channels.emplace_back(size_, worker.bell(), network_.sinks[index]);
    network_.sinks[index].attach(channel);
    const Schema& schema = topology_.plan(project).schema_of(stream);
    worker.add_output(channel, stream, {RowLayout(schema), same_columns(schema.size())});
  }

  Network& network_;
  const Topology& topology_;
  const Endpoints& endpoints_;
  ChannelSize size_;
  std::map<ProjectId, std::size_t> first_sources_;
};

}  // namespace

void lay_channels(Network& network, const Topology& topology, const Endpoints& endpoints,
                  const ChannelSize& size) {
  ChannelLayer(network, topology, endpoints, size).lay();
}

}  // namespace weir

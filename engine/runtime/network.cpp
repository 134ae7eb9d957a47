#include "runtime/network.hpp"

#include <limits>

#include "schema/constraints.hpp"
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
    for (const Endpoints::Live& live : endpoints_.live) lay_live(live);
  }

  void lay_for(ProjectId added) {
    std::map<std::pair<ProjectId, ProjectId>, std::vector<const Binding*>> by_ends;
    for (const Binding& binding : topology_.bindings) {
      if (binding.publisher == added || binding.subscriber == added)
        by_ends[{binding.publisher, binding.subscriber}].push_back(&binding);
    }
    for (const auto& [ends, bindings] : by_ends) lay_bindings(bindings, true);
    for (const Endpoints::Live& live : endpoints_.live) lay_live(live);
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
        lay_bindings(bindings, false);
      }
    }
  }

  void lay_source(std::size_t index) {
    const auto& [project, input, source] = endpoints_.sources[index];
    Worker& worker = *network_.workers[project];
    const auto channel = std::make_shared<Channel>(size_, unowned(network_.sources[index]), worker.bell());
    network_.sources[index].attach(channel);
    worker.add_input({.channel = channel,
                      .by_binding = {{input, source->name()}},
                      .starts_live = source->is_live(),
                      .is_from_network = source->is_live()});
  }

  // All the bindings of two projects share a channel, which keeps the publisher's order across streams.
  void lay_bindings(const std::vector<const Binding*>& bindings, bool starts_live) {
    Worker& publisher = *network_.workers[bindings.front()->publisher];
    Worker& subscriber = *network_.workers[bindings.front()->subscriber];
    const plan::Plan& plan = subscriber.plan();
    const auto channel = std::make_shared<Channel>(size_, publisher.bell(), subscriber.bell());
    std::vector<FeedTarget> targets;
    std::vector<Inflow> inflows;
    for (const Binding* binding : bindings) {
      const FeedTarget& target = targets.emplace_back(
          FeedTarget{binding->stream, RowLayout(plan.schema_of(plan.inputs[binding->input].stream)),
                     binding->columns.sources, static_cast<std::uint32_t>(inflows.size()),
                     subscriber.machine().port(binding->input).time});
      inflows.push_back({binding->input, topology_.publisher_uri(*binding)});
      const Schema& published = publisher.plan().schema_of(binding->stream);
      for (std::size_t i = 0; i < target.sources.size(); ++i) {
        if (target.sources[i] && !always_fits(published[*target.sources[i]], target.layout[i]))
          inflows.back().unchecked.push_back(target.layout[i]);
      }
    }
    subscriber.add_input({channel, std::move(inflows), starts_live, true});
    publisher.add_output({channel, std::move(targets), true});
  }

  void lay_sink(std::size_t index) {
    const auto& [project, stream, sink] = endpoints_.sinks[index];
    Worker& worker = *network_.workers[project];
    const auto channel = std::make_shared<Channel>(size_, worker.bell(), unowned(network_.sinks[index]));
    network_.sinks[index].attach(channel);
    worker.add_output({channel, {whole_stream(worker.plan(), stream)}});
  }

  void lay_live(const Endpoints::Live& live) {
    Worker& worker = *network_.workers[live.project];
    LiveConnector& connector = *live.connector;
    if (!live.is_source) {
      const auto channel = std::make_shared<Channel>(size_, worker.bell(), connector.bell());
      connector.attach(channel);
      return worker.add_output({channel, {whole_stream(worker.plan(), live.stream)}, live.is_binding});
    }
    const auto channel = std::make_shared<Channel>(size_, connector.bell(), worker.bell());
    connector.attach(channel);
    const plan::InputId input = worker.plan().input_of(live.stream, {});
    worker.add_input({channel,
                      {live.is_binding ? unchecked_inflow(worker, input, connector.name())
                                       : Inflow{input, connector.name()}},
                      true,
                      live.is_binding,
                      true});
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

void lay_channels_of(ProjectId project, Network& network, const Topology& topology,
                     const Endpoints& endpoints, const ChannelSize& size) {
  ChannelLayer(network, topology, endpoints, size).lay_for(project);
}

Inflow unchecked_inflow(const Worker& worker, plan::InputId input, std::string name) {
  Inflow inflow{input, std::move(name)};
  const RowLayout layout(worker.plan().schema_of(worker.plan().inputs[input].stream));
  std::ranges::copy_if(layout.columns(), std::back_inserter(inflow.unchecked), has_constraints);
  return inflow;
}

}  // namespace weir

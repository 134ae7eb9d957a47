// Gives sources and sinks their drivers, at the offsets that the journals have.
#pragma once

#include "runtime/worker_graph.hpp"

namespace weir {

/// The name of the marks of each source that can resume.
using SourceNames = std::map<const WorkerGraph::In*, std::string>;

/// Adds a driver for each source to the graph, and opens those that are not remote.
SourceNames add_sources(std::vector<Endpoints::In> sources, WorkerGraph& graph,
                        const ProjectAccess& projects);

/// Whether sinks are all those of a config, or only bindings that a deploy adds.
enum class SinkSet { All, Added };

/// Likewise for sinks. All are compared with their journals before any is opened, and so changed.
void add_sinks(std::vector<Endpoints::Out> sinks, WorkerGraph& graph, const ProjectAccess& projects,
               const ChannelSize& size, SinkSet set);

/// Describes a new channel to a sink, with the stream's rows in that layout.
OutputChannel channel_to(const WorkerGraph::Out& out, const plan::Plan& plan, const ChannelSize& size);

}  // namespace weir

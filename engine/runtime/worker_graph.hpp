// Connects a runtime's workers, sources and sinks with channels.
#pragma once

#include <list>

#include "runtime/endpoints/endpoints.hpp"
#include "runtime/endpoints/sink_driver.hpp"
#include "runtime/endpoints/source_driver.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// A connector with its driver. The endpoint's ProjectId is valid only until the next undeploy.
template <class Described, class Driver>
struct Driven {
  Described endpoint;
  std::shared_ptr<Worker> worker;
  std::unique_ptr<Driver> driver;
  /// Declared last, so that it is joined before the driver is destroyed.
  std::jthread thread = {};
  bool is_connected = false;
};

/// Workers and connector drivers, each in the order of the config.
struct WorkerGraph {
  using In = Driven<Endpoints::In, SourceDriver>;
  using Out = Driven<Endpoints::Out, SinkDriver>;

  std::vector<std::shared_ptr<Worker>> workers;
  std::list<In> sources;
  std::list<Out> sinks;
  /// The channels between projects, by the names of the publisher and the subscriber.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Channel>> bindings;
};

/// Gives exclusive access to a project.
using ProjectAccess = std::function<RunningProject&(ProjectId)>;

/// Adds drivers for the endpoints, opens those that are not remote, and creates all the channels. With a
/// journal, everything resumes where it stopped. No driver is started.
void connect_all(WorkerGraph& graph, const Topology& topology, Endpoints endpoints,
                 const ProjectAccess& projects, const ChannelSize& size);

/// Replaces the channels of one project's bindings that differ from `before`, which must be empty. `added`
/// are the project's new bindings to other daemons.
void reconnect(ProjectId project, WorkerGraph& graph, const Topology& before, const Topology& topology,
               Endpoints added, const ProjectAccess& projects, const ChannelSize& size);

}  // namespace weir

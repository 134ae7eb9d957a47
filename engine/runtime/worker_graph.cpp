#include "runtime/worker_graph.hpp"

#include <limits>

#include "runtime/durability/source_offsets.hpp"
#include "runtime/resumption.hpp"

namespace weir {

namespace {

constexpr std::size_t kNoSource = std::numeric_limits<std::size_t>::max();

std::string mark_of(const Binding& binding, const Topology& topology) {
  return binding_mark(topology.publisher_uri(binding), topology.subscriber_uri(binding));
}

class ChannelBuilder {
 public:
  ChannelBuilder(WorkerGraph& graph, const Topology& topology, const ProjectAccess& projects,
                 const ChannelSize& size)
      : graph_(graph), topology_(topology), projects_(projects), size_(size) {}

  // Sources are opened first, so that a source that cannot be opened does not cost the user an existing
  // output file.
  void connect_all(Endpoints endpoints) {
    source_marks_ = add_sources(std::move(endpoints.sources), graph_, projects_);
    for (const Binding& binding : topology_.bindings) check_publisher_has_rows(binding);
    add_sinks(std::move(endpoints.sinks), graph_, projects_, size_, SinkSet::All);
    for (const ProjectId project : topology_.order) connect_inputs(project);
    connect_other_drivers();
    for (const ProjectId id : topology_.order) {
      RunningProject& project = projects_(id);
      if (project.journal() != nullptr)
        forget_offsets_of_former_inputs(project.plan(), project.journal()->writer());
      commit_marks(id);
    }
  }

  void reconnect(ProjectId project, const Topology& before, Endpoints added) {
    std::map<std::pair<ProjectId, ProjectId>, std::vector<const Binding*>> by_ends;
    for (const Binding& binding : before.bindings) by_ends[{binding.publisher, binding.subscriber}];
    for (const Binding& binding : topology_.bindings)
      by_ends[{binding.publisher, binding.subscriber}].push_back(&binding);
    std::set<ProjectId> touched{project};
    for (const auto& [ends, bindings] : by_ends) {
      const auto& [publisher, subscriber] = ends;
      if ((publisher != project && subscriber != project) ||
          has_same_bindings(before, topology_, publisher, subscriber))
        continue;
      touched.insert(subscriber);
      if (const auto earlier = graph_.bindings.extract(
              {topology_.plan(publisher).project, topology_.plan(subscriber).project})) {
        earlier.mapped()->abandon();
        earlier.mapped()->abort();
      }
      if (!bindings.empty())
        connect_bindings(bindings,
                         projects_(subscriber).inputs().is_merging() ? InputMode::Recorded : InputMode::Live);
    }
    source_marks_ = add_sources(std::move(added.sources), graph_, projects_);
    add_sinks(std::move(added.sinks), graph_, projects_, size_, SinkSet::Added);
    connect_other_drivers();
    for (const ProjectId each : topology_.order) {
      try {
        if (touched.contains(each)) commit_marks(each);
      } catch (const Error&) {
        // The deploy is in force by now. That worker stops with this failure as soon as it runs.
        graph_.workers[each]->waker()->wake();
      }
    }
  }

 private:
  void check_publisher_has_rows(const Binding& binding) const {
    const RunningProject& publisher = projects_(binding.publisher);
    const RunningProject& subscriber = projects_(binding.subscriber);
    if (publisher.journal() == nullptr || subscriber.journal() == nullptr) return;
    const std::string name = mark_of(binding, topology_);
    const journal::Mark taken = subscriber.journal()->mark(name);
    const std::string& stream = publisher.plan().streams[binding.stream].path;
    const StreamOffset now = *publisher.position_of(stream, Numbering::All);
    if (taken.run != now.run) return;
    const auto rows = publisher.journal()->check_reader(
        {topology_.subscriber_uri(binding), taken.rows, taken.rows}, stream, now.rows);
    if (rows && *rows != taken.rows) subscriber.journal()->set_binding_offset(name, {now.run, *rows});
  }

  // Before any publisher runs another input step, its subscribers must know where their bindings began.
  void commit_marks(ProjectId id) {
    RunningProject& project = projects_(id);
    if (project.journal() == nullptr) return;
    std::set<std::string> names;
    for (const Binding& binding : topology_.bindings) {
      if (binding.subscriber == id) names.insert(mark_of(binding, topology_));
    }
    for (const auto& [direction, stream, other, where] : project.plan().external_bindings) {
      if (other.host.empty()) continue;
      const std::string own = project.plan().uri_of(stream);
      names.insert(direction == plan::ExternalBinding::Direction::In ? binding_mark(other.text(), own)
                                                                     : binding_mark(own, other.text()));
    }
    project.journal()->keep_only_bindings(names);
    project.flush();
  }

  // Adds the project's inputs in order of priority. On a tie in time, the source listed first in the config
  // wins, also when its rows come through other projects. Remote sources come last.
  void connect_inputs(ProjectId project) {
    struct Inputs {
      WorkerGraph::In* source = nullptr;
      std::vector<const Binding*> bindings;
    };
    std::map<std::pair<std::size_t, ProjectId>, Inputs> by_priority;
    for (std::size_t index = 0; WorkerGraph::In & in : graph_.sources) {
      if (in.endpoint.project == project && !is_remote(*in.endpoint.source))
        by_priority[{index, project}].source = &in;
      ++index;
    }
    for (const Binding& binding : topology_.bindings) {
      if (binding.subscriber == project)
        by_priority[{first_sources_.at(binding.publisher), binding.publisher}].bindings.push_back(&binding);
    }
    first_sources_[project] = by_priority.empty() ? kNoSource : by_priority.begin()->first.first;
    for (const auto& [priority, inputs] : by_priority)
      inputs.source != nullptr ? connect(*inputs.source)
                               : connect_bindings(inputs.bindings, InputMode::Recorded);
  }

  void connect_other_drivers() {
    for (WorkerGraph::In& in : graph_.sources) {
      if (!in.is_connected) connect(in);
    }
    for (WorkerGraph::Out& out : graph_.sinks) {
      if (!out.is_connected) connect(out);
    }
  }

  void connect(WorkerGraph::In& in) {
    const Endpoints::In& endpoint = in.endpoint;
    RunningProject& project = projects_(endpoint.project);
    const std::shared_ptr<const plan::Plan>& plan = project.executor().shared_plan();
    const std::string name = endpoint.source->name();
    InputRoute route = endpoint.is_binding() ? InputRoute::of_binding(plan, endpoint.input, name, nullptr)
                                             : InputRoute::of_source(plan, endpoint.input, name);
    if (source_marks_.contains(&in)) route.mark = source_marks_.at(&in);
    std::vector<InputRoute> routes{std::move(route)};
    for (const plan::InputId input : endpoint.other_inputs)
      routes.push_back(InputRoute::of_source(plan, input, name));
    project.inputs().add({.channel = in.driver->connect(size_, in.worker->waker()),
                          .routes = std::move(routes),
                          .starts_live = endpoint.source->is_live(),
                          .carries_clock = endpoint.is_binding(),
                          .checks_max_ahead = endpoint.source->is_live(),
                          .is_warming_up = endpoint.warm_up == true,
                          .publisher = endpoint.is_binding() ? name : ""});
    in.is_connected = true;
  }

  void connect(WorkerGraph::Out& out) {
    RunningProject& project = projects_(out.endpoint.project);
    OutputChannel output = channel_to(out, project.plan(), size_);
    output.targets.front().after = out.driver->resumes_after();
    out.driver->attach(output.channel);
    project.outputs().add(std::move(output));
    out.is_connected = true;
  }

  // All the bindings of two projects share a channel, which keeps the publisher's order across streams.
  void connect_bindings(const std::vector<const Binding*>& bindings, InputMode initial_mode) {
    const Worker& from = *graph_.workers[bindings.front()->publisher];
    const Worker& to = *graph_.workers[bindings.front()->subscriber];
    RunningProject& publisher = projects_(bindings.front()->publisher);
    RunningProject& subscriber = projects_(bindings.front()->subscriber);
    const auto channel = std::make_shared<Channel>(size_, from.waker(), to.waker());
    std::vector<ChannelTarget> targets;
    std::vector<InputRoute> routes;
    for (const Binding* binding : bindings) {
      InputRoute& route = routes.emplace_back(InputRoute::of_binding(
          subscriber.executor().shared_plan(), binding->input, topology_.publisher_uri(*binding),
          &publisher.plan().schema_of(binding->stream)));
      ChannelTarget& target = targets.emplace_back(
          ChannelTarget{publisher.plan().streams[binding->stream].path, route.source.layout,
                        static_cast<std::uint32_t>(targets.size())});
      const Executor::Port& port = subscriber.executor().port(binding->input);
      if (!port.computed) target.time = port.time;
      if (port.time) target.preview = {subscriber.executor().shared_plan(), binding->input};
      target.numbering = Numbering::All;
      if (subscriber.journal() == nullptr || publisher.journal() == nullptr) continue;
      route.mark = mark_of(*binding, topology_);
      target.after = subscriber.journal()
                         ->resume_binding(*route.mark, *publisher.position_of(target.stream, Numbering::All))
                         .rows;
      subscriber.journal()->pin_binding(*route.mark, *publisher.journal(), target.stream);
    }
    graph_.bindings[{from.name(), to.name()}] = channel;
    subscriber.inputs().add({.channel = channel,
                             .routes = std::move(routes),
                             .starts_live = initial_mode == InputMode::Live,
                             .carries_clock = true,
                             .checks_max_ahead = bindings.front()->checks_max_ahead,
                             .publisher = from.name()});
    publisher.outputs().add({.channel = channel, .targets = std::move(targets), .carries_clock = true});
  }

  WorkerGraph& graph_;
  const Topology& topology_;
  const ProjectAccess& projects_;
  ChannelSize size_;
  SourceNames source_marks_;
  std::map<ProjectId, std::size_t> first_sources_;
};

}  // namespace

void connect_all(WorkerGraph& graph, const Topology& topology, Endpoints endpoints,
                 const ProjectAccess& projects, const ChannelSize& size) {
  ChannelBuilder(graph, topology, projects, size).connect_all(std::move(endpoints));
}

void reconnect(ProjectId project, WorkerGraph& graph, const Topology& before, const Topology& topology,
               Endpoints added, const ProjectAccess& projects, const ChannelSize& size) {
  ChannelBuilder(graph, topology, projects, size).reconnect(project, before, std::move(added));
}

}  // namespace weir

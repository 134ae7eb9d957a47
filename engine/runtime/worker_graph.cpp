#include "runtime/worker_graph.hpp"

#include <limits>

#include <fmt/core.h>

namespace weir {
namespace {

constexpr std::size_t kNoSource = std::numeric_limits<std::size_t>::max();

std::string mark_of(const Binding& binding, const Topology& topology) {
  return binding_mark(topology.publisher_uri(binding), topology.subscriber_uri(binding));
}

std::string remote_mark(const std::string& own, const std::string& other, bool is_input) {
  return is_input ? binding_mark(other, own) : binding_mark(own, other);
}

/// Returns what a sink of `stream` needs to resume after a restart, or nothing if the worker has no journal.
std::optional<Sink::Resumption> resumption_of(const Worker& worker, const plan::Stream& stream) {
  InputJournal* const journal = worker.journal();
  if (journal == nullptr) return std::nullopt;
  const journal::Folder& folder = journal->journal_handle().folder;
  if (stream.role == plan::Stream::Role::Table)
    return Sink::Resumption{folder.disk(), folder.path(), std::nullopt, {}, {}};
  const StreamOffset now = *worker.position_of(stream.path);
  const auto check = [journal, path = stream.path, now](const ReaderProgress& sink) {
    return journal->check_reader(sink, path, now.rows);
  };
  return Sink::Resumption{folder.disk(), folder.path(), now, check, journal->pin(stream.path, 0)};
}

class ChannelBuilder {
 public:
  ChannelBuilder(WorkerGraph& graph, const Topology& topology, const ChannelSize& size)
      : graph_(graph), topology_(topology), size_(size) {}

  void connect_all(const Endpoints& endpoints) {
    for (const Binding& binding : topology_.bindings) check_publisher_has_rows(binding);
    for (const ProjectId project : topology_.order) connect_inputs(project, endpoints);
    for (std::size_t i = 0; i < endpoints.sinks.size(); ++i)
      connect_sink(endpoints.sinks[i], graph_.sinks[i]);
    for (const Endpoints::Live& live : endpoints.live) connect_live(live);
    for (const ProjectId project : topology_.order) commit_marks(project);
  }

  void reconnect(ProjectId project, const std::vector<Endpoints::Live>& added) {
    const std::string& name = topology_.plan(project).project;
    std::set<std::string> touched{name};
    std::erase_if(graph_.bindings, [&](const auto& earlier) {
      const auto& [ends, channel] = earlier;
      if (ends.first != name && ends.second != name) return false;
      touched.insert(ends.second);
      channel->abandon();
      channel->abort();
      return true;
    });
    std::map<std::pair<ProjectId, ProjectId>, std::vector<const Binding*>> by_ends;
    for (const Binding& binding : topology_.bindings) {
      if (binding.publisher != project && binding.subscriber != project) continue;
      by_ends[{binding.publisher, binding.subscriber}].push_back(&binding);
      touched.insert(topology_.plan(binding.subscriber).project);
    }
    for (const auto& [ends, bindings] : by_ends) connect_bindings(bindings, InputMode::Live);
    for (const Endpoints::Live& live : added) connect_live(live);
    for (const ProjectId each : topology_.order) {
      try {
        if (touched.contains(topology_.plan(each).project)) commit_marks(each);
      } catch (const Error&) {
        // The deploy is in force by now. That worker stops with this failure as soon as it runs.
        graph_.workers[each]->waker()->wake();
      }
    }
  }

 private:
  void check_publisher_has_rows(const Binding& binding) const {
    const Worker& publisher = *graph_.workers[binding.publisher];
    const Worker& subscriber = *graph_.workers[binding.subscriber];
    if (publisher.journal() == nullptr || subscriber.journal() == nullptr) return;
    const std::string name = mark_of(binding, topology_);
    const journal::Mark taken = subscriber.journal()->mark(name);
    const std::string& stream = publisher.plan().streams[binding.stream].path;
    const StreamOffset now = *publisher.position_of(stream);
    if (taken.run != now.run) return;
    const auto rows = publisher.journal()->check_reader(
        {topology_.subscriber_uri(binding), taken.rows, taken.rows}, stream, now.rows);
    if (rows && *rows != taken.rows) subscriber.journal()->set_binding_offset(name, {now.run, *rows});
  }

  // Before any publisher runs another input step, its subscribers must know where their bindings began.
  void commit_marks(ProjectId project) {
    Worker& worker = *graph_.workers[project];
    if (worker.journal() == nullptr) return;
    std::set<std::string> names;
    for (const Binding& binding : topology_.bindings) {
      if (binding.subscriber == project) names.insert(mark_of(binding, topology_));
    }
    for (const auto& [direction, stream, other, where] : worker.plan().external_bindings) {
      if (!other.host.empty())
        names.insert(remote_mark(worker.plan().uri_of(stream), other.text(),
                                 direction == plan::ExternalBinding::Direction::In));
    }
    worker.journal()->keep_only_bindings(names);
    worker.flush();
  }

  // Adds the project's inputs in order of priority. On a tie in time, the source listed first in the config
  // wins, also when its rows come through other projects.
  void connect_inputs(ProjectId project, const Endpoints& endpoints) {
    std::map<std::pair<std::size_t, ProjectId>, std::vector<const Binding*>> by_priority;
    for (std::size_t source = 0; source < endpoints.sources.size(); ++source) {
      if (endpoints.sources[source].project == project) by_priority[{source, project}] = {};
    }
    for (const Binding& binding : topology_.bindings) {
      if (binding.subscriber == project)
        by_priority[{first_sources_.at(binding.publisher), binding.publisher}].push_back(&binding);
    }
    first_sources_[project] = by_priority.empty() ? kNoSource : by_priority.begin()->first.first;
    for (const auto& [priority, bindings] : by_priority) {
      if (bindings.empty()) {
        connect_source(endpoints.sources[priority.first], graph_.sources[priority.first]);
      } else {
        connect_bindings(bindings, InputMode::Recorded);
      }
    }
  }

  void connect_source(const Endpoints::In& in, SourceDriver& driver) {
    Worker& worker = *graph_.workers[in.project];
    const auto channel = std::make_shared<Channel>(size_, unowned(driver), worker.waker());
    driver.attach(channel);
    InputRoute route = InputRoute::of_source(worker.executor().shared_plan(), in.input, in.source->name());
    if (in.mark_prefix) route.deduplicator.emplace(Deduplicator::Kind::Files, *in.mark_prefix);
    worker.attach(InputChannel{.channel = channel,
                               .routes = {std::move(route)},
                               .starts_live = in.source->is_live(),
                               .checks_max_ahead = in.source->is_live()});
  }

  // All the bindings of two projects share a channel, which keeps the publisher's order across streams.
  void connect_bindings(const std::vector<const Binding*>& bindings, InputMode initial_mode) {
    Worker& publisher = *graph_.workers[bindings.front()->publisher];
    Worker& subscriber = *graph_.workers[bindings.front()->subscriber];
    const auto channel = std::make_shared<Channel>(size_, publisher.waker(), subscriber.waker());
    std::vector<ChannelTarget> targets;
    std::vector<InputRoute> routes;
    for (const Binding* binding : bindings) {
      InputRoute& route = routes.emplace_back(InputRoute::of_binding(
          subscriber.executor().shared_plan(), binding->input, topology_.publisher_uri(*binding),
          &publisher.plan().schema_of(binding->stream)));
      ChannelTarget& target = targets.emplace_back(ChannelTarget{
          publisher.plan().streams[binding->stream].path, route.source.layout,
          static_cast<std::uint32_t>(targets.size()), subscriber.executor().port(binding->input).time});
      if (subscriber.journal() == nullptr || publisher.journal() == nullptr) continue;
      const std::string mark = mark_of(*binding, topology_);
      route.deduplicator.emplace(Deduplicator::Kind::Numbered, mark);
      target.after = subscriber.journal()->resume_binding(mark, *publisher.position_of(target.stream)).rows;
      subscriber.journal()->pin_binding(mark, *publisher.journal(), target.stream);
    }
    graph_.bindings[{publisher.name(), subscriber.name()}] = channel;
    subscriber.attach(InputChannel{.channel = channel,
                                   .routes = std::move(routes),
                                   .starts_live = initial_mode == InputMode::Live,
                                   .carries_clock = true,
                                   .checks_max_ahead = bindings.front()->checks_max_ahead,
                                   .publisher = publisher.name()});
    publisher.attach(OutputChannel{.channel = channel, .targets = std::move(targets), .carries_clock = true});
  }

  void connect_sink(const Endpoints::Out& out, SinkDriver& driver) {
    Worker& worker = *graph_.workers[out.project];
    const auto channel = std::make_shared<Channel>(size_, worker.waker(), unowned(driver));
    driver.attach(channel);
    ChannelTarget target = whole_stream(worker.plan(), out.stream);
    target.after = out.rows;
    worker.attach(
        OutputChannel{.channel = channel,
                      .targets = {std::move(target)},
                      .reader = out.rows ? OutputChannel::Reader::Sink : OutputChannel::Reader::Other});
  }

  void connect_live(const Endpoints::Live& live) {
    const std::shared_ptr<Worker>& worker = graph_.workers[live.project];
    const plan::StreamId stream = worker->plan().stream_at(live.stream, {});
    std::optional<std::string> mark;
    if (live.is_binding && worker->journal() != nullptr)
      mark = remote_mark(worker->plan().uri_of(stream), live.connector->name(), live.is_source);
    if (const auto id = live.connector->deduplication_id(); id && worker->journal() != nullptr)
      mark = source_mark_prefix(live.stream) + *id;
    live.is_source ? connect_live_source(live, *worker, stream, mark)
                   : connect_live_sink(live, worker, stream, mark);
  }

  void connect_live_source(const Endpoints::Live& live, Worker& worker, plan::StreamId stream,
                           const std::optional<std::string>& mark) const {
    LiveConnector& connector = *live.connector;
    const auto channel = std::make_shared<Channel>(size_, connector.waker(), worker.waker());
    connector.attach(channel);
    const std::shared_ptr<const plan::Plan>& plan = worker.executor().shared_plan();
    const plan::InputId input = plan->input_of(stream, {});
    InputRoute route = live.is_binding ? InputRoute::of_binding(plan, input, connector.name(), nullptr)
                                       : InputRoute::of_source(plan, input, connector.name());
    if (mark) {
      route.deduplicator.emplace(Deduplicator::Kind::Numbered, *mark);
      const journal::Mark& known = worker.journal()->mark(*mark);
      connector.resume({known.run, known.rows}, {});
    }
    worker.attach(InputChannel{.channel = channel,
                               .routes = {std::move(route)},
                               .starts_live = true,
                               .carries_clock = live.is_binding,
                               .checks_max_ahead = true,
                               .publisher = live.is_binding ? connector.name() : ""});
  }

  void connect_live_sink(const Endpoints::Live& live, const std::shared_ptr<Worker>& worker,
                         plan::StreamId stream, const std::optional<std::string>& mark) const {
    LiveConnector& connector = *live.connector;
    const auto open = [target = whole_stream(worker->plan(), stream), size = size_,
                       wakers = std::pair(worker->waker(), connector.waker()), reader = &connector,
                       carries_clock = live.is_binding](std::optional<std::uint64_t> after) {
      OutputChannel output{.channel = std::make_shared<Channel>(size, wakers.first, wakers.second),
                           .targets = {target},
                           .carries_clock = carries_clock,
                           .connector = reader};
      output.targets.front().after = after;
      return output;
    };
    const std::optional<Sink::Resumption> resumption =
        live.is_binding ? std::nullopt : resumption_of(*worker, worker->plan().streams[stream]);
    const OutputChannel first =
        open(resumption && resumption->now ? connector.resume_sink(*resumption) : std::nullopt);
    connector.attach(first.channel);
    worker->attach(first);
    if (!mark) return;
    const auto reopen = [open, weak = std::weak_ptr(worker)](std::uint64_t after) {
      const OutputChannel again = open(after);
      const std::shared_ptr<Worker> publisher = weak.lock();
      publisher ? publisher->add_output(again) : again.channel->close(EndReason::Interrupted);
      return again.channel;
    };
    connector.resume(worker->journal()->resume_binding(*mark, *worker->position_of(live.stream)), reopen);
  }

  WorkerGraph& graph_;
  const Topology& topology_;
  ChannelSize size_;
  std::map<ProjectId, std::size_t> first_sources_;
};

}  // namespace

// Sources are opened first, so that a source that cannot be opened does not cost the user an existing output
// file.
void open_endpoints(const WorkerGraph& graph, Endpoints& endpoints) {
  std::map<std::tuple<ProjectId, plan::InputId, std::string>, int> same_name_counts;
  for (Endpoints::In& in : endpoints.sources) {
    const Worker& worker = *graph.workers[in.project];
    const plan::Stream& stream = worker.plan().streams[worker.plan().inputs[in.input].stream];
    const std::string mark_prefix =
        fmt::format("{}{}:", source_mark_prefix(stream.path),
                    ++same_name_counts[{in.project, in.input, in.source->name()}]);
    if (worker.journal() != nullptr && in.source->resume({worker.journal()->files_under(mark_prefix),
                                                          stream.role == plan::Stream::Role::Table}))
      in.mark_prefix = mark_prefix;
    in.source->open();
  }
  for (Endpoints::Out& out : endpoints.sinks) {
    const Worker& worker = *graph.workers[out.project];
    if (const auto resumption = resumption_of(worker, worker.plan().streams[out.stream])) {
      out.rows = out.sink->resume(*resumption);
    } else {
      out.sink->open();
    }
  }
}

void connect_channels(WorkerGraph& graph, const Topology& topology, const Endpoints& endpoints,
                      const ChannelSize& size) {
  ChannelBuilder(graph, topology, size).connect_all(endpoints);
}

void reconnect_channels_of(ProjectId project, WorkerGraph& graph, const Topology& topology,
                           const std::vector<Endpoints::Live>& added, const ChannelSize& size) {
  ChannelBuilder(graph, topology, size).reconnect(project, added);
}

}  // namespace weir

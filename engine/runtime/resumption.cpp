#include "runtime/resumption.hpp"

#include <fmt/core.h>

#include "formats/json/json_row.hpp"
#include "runtime/durability/sink_positions.hpp"
#include "runtime/durability/source_offsets.hpp"
#include "runtime/endpoints/expiring_sink_driver.hpp"
#include "runtime/endpoints/resuming_sink_driver.hpp"

namespace weir {

namespace {

std::shared_ptr<Health> health_for(const Endpoint& endpoint, const Connector& connector,
                                   ConnectorStatus::Kind kind, Worker& worker,
                                   std::set<std::string> other_streams = {}) {
  return worker.health().add({.project = {},
                              .kind = kind,
                              .stream = endpoint.stream,
                              .peer = connector.name(),
                              .is_remote = is_remote(connector)},
                             std::move(other_streams));
}

std::set<std::string> other_streams_of(const Endpoints::In& in, const plan::Plan& plan) {
  std::set<std::string> streams;
  for (const plan::InputId input : in.other_inputs)
    streams.insert(plan.streams[plan.inputs[input].stream].path);
  streams.erase(in.stream);
  return streams;
}

// A fault here fails the start, and is not retried.
template <class Driver>
void open_at_start(Driver& driver, Connector& connector) {
  try {
    driver.open();
  } catch (...) {
    connector.abort();
    throw;
  }
}

Offsets resume_source(const Endpoints::In& in, const std::string& id, const std::string& name,
                      RunningProject& project) {
  journal::Writer& journal = project.journal()->writer();
  Offsets offsets = offsets_of(name, journal);
  // A table with a new name starts empty, and so needs its rows again.
  const plan::Plan& plan = project.plan();
  if (!offsets.parts.empty() || in.is_binding() ||
      plan.streams[plan.inputs[in.input].stream].role == plan::Stream::Role::Table)
    return offsets;
  const std::optional<std::string> former = inherit_offsets(in.stream, id, plan, journal);
  if (!former) return offsets;
  project.instance().log().info(
      fmt::format("{} goes on into {} from where it stopped for {}, an input that the code no longer has",
                  in.source->name(), in.stream, *former));
  return offsets_of(name, journal);
}

HealthContext::RowErrorHandler row_error_handler(const std::string& stream, const std::string& sink,
                                                 const std::shared_ptr<Worker>& worker) {
  return [stream, sink, worker](const RowBatch& rows, std::string_view message) {
    std::vector<journal::SinkErrorEvent> errors;
    for (const InputRow& entry : BatchState::entries_of(rows))
      errors.push_back(
          {stream, fmt::format("{}: {}", sink, message), json_row(*BatchState::of(rows).layout, entry.row)});
    worker->post([errors = std::move(errors)](RunningProject& project) {
      for (const journal::SinkErrorEvent& error : errors) {
        project.has_ended() ? project.instance().log().error(error.message)
                            : project.instance().report(error);
      }
    });
  };
}

// A sink with a SendPolicy always has a key, and its own even if the config has the same sink twice.
std::vector<std::optional<SinkPositions::Key>> keys_of(const std::vector<Endpoints::Out>& sinks) {
  std::vector<std::optional<SinkPositions::Key>> keys;
  std::map<std::tuple<ProjectId, std::string, std::string>, int> same_id_counts;
  for (const Endpoints::Out& out : sinks) {
    std::optional<std::string> id = out.is_binding() ? std::nullopt : out.sink->id();
    if (out.sending) {
      id = id.value_or(out.sink->name());
      *id += fmt::format(" {}", ++same_id_counts[{out.project, out.stream, *id}]);
    }
    keys.push_back(id ? std::optional(SinkPositions::Key{out.stream, out.kind, *id}) : std::nullopt);
  }
  return keys;
}

std::unique_ptr<SinkDriver> driver_for(const Endpoints::Out& out, const plan::Plan& plan,
                                       const std::shared_ptr<Worker>& worker) {
  const RowLayout layout(plan.schema_of(plan.stream_at(out.stream, {})));
  std::shared_ptr<Health> health = health_for(out, *out.sink, ConnectorStatus::Kind::Sink, *worker);
  HealthContext::RowErrorHandler on_row_errors = row_error_handler(out.stream, out.sink->name(), worker);
  if (!out.sending)
    return std::make_unique<ResumingSinkDriver>(out.sink, layout, out.is_binding(), std::move(health),
                                                std::move(on_row_errors));
  return std::make_unique<ExpiringSinkDriver>(
      out.sink, layout, out.sending->policy,
      SinkReporter(worker, out.stream, out.sink->name(), layout, out.sending->streams), std::move(health),
      std::move(on_row_errors));
}

SinkDriver::Resumption resume_sink(const WorkerGraph::Out& out, const std::optional<SinkPositions::Key>& key,
                                   RunningProject& project, SinkPositions* positions,
                                   const ChannelSize& size) {
  const Endpoints::Out& endpoint = out.endpoint;
  const plan::StreamId stream = project.plan().stream_at(endpoint.stream, {});
  const bool is_table = project.plan().streams[stream].role == plan::Stream::Role::Table;
  const StreamOffset now = is_table ? StreamOffset{project.run_id()} : *project.position_of(endpoint.stream);
  SinkDriver::Resumption resumption{.position = {.run = now.run, .rows = now.rows, .max_rows = now.rows},
                                    .is_table = is_table};
  if (project.journal() == nullptr || !(key || endpoint.is_binding())) return resumption;

  if (key) {
    auto [position, store] =
        positions->resume(*key, *endpoint.sink, is_table ? std::nullopt : std::optional(now.rows));
    resumption.position = std::move(position);
    resumption.store = std::move(store);
  } else {
    // The other daemon stores how far a binding has got. This one knows only where it began.
    const std::string mark = binding_mark(project.plan().uri_of(stream), endpoint.sink->name());
    resumption.position.has_journal = true;
    resumption.position.rows = project.journal()->resume_binding(mark, now).rows;
  }
  if (is_table) return resumption;
  resumption.marks = &project.journal()->writer().marks();
  if (endpoint.sending) project.journal()->writer().stamp_frames();
  resumption.reopen = [&out, plan = project.executor().shared_plan(), size](std::uint64_t after) {
    OutputChannel again = channel_to(out, *plan, size);
    again.targets.front().after = after;
    out.worker->add_output(again);
    return again.channel;
  };
  return resumption;
}

}  // namespace

SourceNames add_sources(std::vector<Endpoints::In> sources, WorkerGraph& graph,
                        const ProjectAccess& projects) {
  SourceNames names;
  std::map<std::tuple<ProjectId, plan::InputId, std::string>, int> same_name_counts;
  for (Endpoints::In& in : sources) {
    RunningProject& project = projects(in.project);
    const std::shared_ptr<Worker>& worker = graph.workers[in.project];
    Offsets offsets;
    std::string name;
    if (std::optional<std::string> id = in.source->id()) {
      // An empty id is shared on purpose, by sources that recognize their parts themselves.
      const int number = ++same_name_counts[{in.project, in.input, id->empty() ? in.source->name() : *id}];
      if (id->empty() || number > 1) *id = fmt::format("{}{}", number, *id);
      name = in.is_binding() ? binding_mark(in.source->name(),
                                            project.plan().uri_of(project.plan().inputs[in.input].stream))
                             : source_name(in.stream, *id);
      if (project.journal() != nullptr) offsets = resume_source(in, *id, name, project);
    }
    auto driver = std::make_unique<SourceDriver>(in.source, rows_for(in, project.plan()), std::move(offsets),
                                                 health_for(in, *in.source, ConnectorStatus::Kind::Source,
                                                            *worker, other_streams_of(in, project.plan())));
    if (name.empty() && is_remote(*in.source) && project.instance().is_recovered())
      driver->health().report_gap(0, "what the other side sent while the project was not running is lost");
    if (!is_remote(*in.source)) open_at_start(*driver, *in.source);
    const WorkerGraph::In& added =
        graph.sources.emplace_back(WorkerGraph::In{std::move(in), worker, std::move(driver)});
    if (!name.empty()) names[&added] = std::string(kOffsetMark) + name;
  }
  return names;
}

void add_sinks(std::vector<Endpoints::Out> sinks, WorkerGraph& graph, const ProjectAccess& projects,
               const ChannelSize& size, SinkSet set) {
  const std::vector<std::optional<SinkPositions::Key>> sink_keys = keys_of(sinks);
  std::map<ProjectId, std::vector<SinkPositions::Key>> keys;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if (sink_keys[i]) keys[sinks[i].project].push_back(*sink_keys[i]);
  }
  std::map<ProjectId, SinkPositions> positions;
  for (ProjectId id = 0; set == SinkSet::All && id < graph.workers.size(); ++id) {
    if (InputJournal* journal = projects(id).journal()) positions.try_emplace(id, *journal, keys[id]);
  }

  std::vector<std::pair<WorkerGraph::Out*, SinkDriver::Resumption>> added;
  for (Endpoints::Out& out : sinks) {
    RunningProject& project = projects(out.project);
    const std::shared_ptr<Worker>& worker = graph.workers[out.project];
    SinkPositions* const own = positions.contains(out.project) ? &positions.at(out.project) : nullptr;
    std::unique_ptr<SinkDriver> driver = driver_for(out, project.plan(), worker);
    WorkerGraph::Out& driven =
        graph.sinks.emplace_back(WorkerGraph::Out{std::move(out), worker, std::move(driver)});
    added.emplace_back(&driven, resume_sink(driven, sink_keys[added.size()], project, own, size));
  }
  for (auto& [out, resumption] : added) {
    out->driver->resume(std::move(resumption));
    if (!is_remote(*out->endpoint.sink)) open_at_start(*out->driver, *out->endpoint.sink);
  }
  for (const auto& [project, own] : positions) own.retire_others();
}

OutputChannel channel_to(const WorkerGraph::Out& out, const plan::Plan& plan, const ChannelSize& size) {
  const bool is_live = out.endpoint.sink->is_live();
  ChannelTarget target = whole_stream(plan, plan.stream_at(out.endpoint.stream, {}));
  target.has_wall_times = out.endpoint.sending.has_value();
  return {.channel = std::make_shared<Channel>(size, out.worker->waker(), out.driver->waker()),
          .targets = {std::move(target)},
          .carries_clock = out.endpoint.is_binding(),
          .reader = out.driver->resumes_after() ? OutputChannel::Reader::Sink : OutputChannel::Reader::Other,
          .live_reader = is_live ? out.driver.get() : nullptr};
}

}  // namespace weir

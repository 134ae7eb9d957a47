#include "journal/simulated_daemon.hpp"

#include "runtime/config/recorded_config.hpp"
#include "schema/row_copy.hpp"

namespace weir::testing {
namespace {

constexpr ChannelSize kSize{.batch_rows = 3, .batches = 4};

Config config_in(FileSystem& files, bool commits_each_round) {
  Config config = read_config(SimulatedDaemon::kConfig, files);
  config.prepare(file_connectors());
  // The wall clock must not decide anything.
  config.storage->options.commit_interval = commits_each_round ? 0 : kDay;
  return config;
}

}  // namespace

SimulatedDaemon::SimulatedDaemon(const std::shared_ptr<SimulatedDisk>& disk, FileSystem& files, Log& log,
                                 std::uint64_t seed)
    : disk_(*disk),
      files_(files),
      log_(log),
      random_(seed),
      config_(config_in(files, random_() % 2 == 0)),
      data_(config_, disk, files, log),
      topology_(compile_topology(config_, files, log)),
      endpoints_(make_endpoints(config_, topology_, files, log)) {
  for (const CompiledProject& project : topology_.projects)
    graph_.workers.push_back(
        std::make_shared<Worker>(project, log, nullptr, Durability{data_.open(project.plan->project)}));
  open_endpoints(graph_, endpoints_);
  const auto ignore_failure = [](const std::exception_ptr& /*failure*/) {};
  for (const Endpoints::In& in : endpoints_.sources)
    graph_.sources.emplace_back(*in.source, drivers_, ignore_failure);
  for (const Endpoints::Out& out : endpoints_.sinks)
    graph_.sinks.emplace_back(*out.sink, drivers_, ignore_failure);
  connect_channels(graph_, topology_, endpoints_, kSize);
  for (const auto& worker : graph_.workers) worker->expect_thread(Worker::Mode::Live);
  for (SourceDriver& source : graph_.sources) source.wake();
}

bool SimulatedDaemon::take_turn(std::size_t actor) {
  bool has_worked = false;
  if (actor == graph_.workers.size()) {
    has_worked = drivers_.run_step();
  } else if (Worker& worker = *graph_.workers[actor]; !worker.has_ended()) {
    InputJournal& journal = *worker.journal();
    has_worked = !worker.work();
    journal.await_checkpoint();
  }
  if (disk_.has_crashed()) throw Error("the process is gone");
  return has_worked;
}

// An actor that has become idle may just have given another work, so one idle round is not enough.
void SimulatedDaemon::run_until_idle() {
  for (std::size_t idle_rounds = 0; idle_rounds <= graph_.workers.size(); ++idle_rounds) {
    for (std::size_t actor = 0; actor <= graph_.workers.size(); ++actor) {
      if (!take_turn(actor)) continue;
      idle_rounds = 0;
      take_any_turn();
    }
  }
}

PublishAck SimulatedDaemon::post(ProjectId project, const std::string& input, const std::string& key,
                                 const Rows& rows) {
  Worker& worker = *graph_.workers[project];
  InputRoute route =
      InputRoute::of_source(worker.executor().shared_plan(), *find_input(worker.plan(), input), "body");
  route.deduplicator.emplace(Deduplicator::Kind::Request, key);
  const RowLayout layout = route.source.layout;
  const auto channel = std::make_shared<Channel>(kSize, std::make_shared<EventCount>(), worker.waker());
  const auto ack = std::make_shared<std::optional<PublishAck>>();
  worker.add_input({.channel = channel,
                    .routes = {std::move(route)},
                    .starts_live = true,
                    .on_end = [ack](const PublishAck& given) { *ack = given; }});
  channel->announce({ControlMessage::Kind::Start});
  for (const std::vector<Value>& values : rows) {
    std::vector<std::byte> row(layout.size());
    layout.write(row.data(), values);
    channel->filling().add({kept_row(layout, row.data(), channel->filling().arena())});
    if (random_() % 2 == 0) channel->send();
    while (random_() % 2 == 0) take_any_turn();
  }
  channel->announce({ControlMessage::Kind::Whole});
  channel->close(EndReason::Complete);
  while (!*ack) take_any_turn();
  return **ack;
}

void SimulatedDaemon::deploy(ProjectId project, const std::string& module) {
  run_until_idle();
  const ProjectConfig change{config_.projects[project].name, {module, {}}};
  config_.projects[project] = revised(config_.projects[project], change, files_);
  config_.projects[project].origin = origin_after_deploy(topology_.projects[project].code.get(), change);
  topology_.projects.erase(topology_.projects.begin() + static_cast<std::ptrdiff_t>(project));
  topology_ = compile_topology(config_, files_, log_, topology_);
  Worker& worker = *graph_.workers[project];
  PendingVersion next = worker.pending_version(topology_.projects[project], {});
  worker.prepare(next);
  worker.adopt(std::move(next));
  reconnect_channels_of(project, graph_, topology_, {}, kSize);
}

void SimulatedDaemon::stop() {
  for (const ProjectId project : topology_.order) {
    run_until_idle();
    graph_.workers[project]->request_end(EndReason::Interrupted);
  }
  run_until_idle();
}

}  // namespace weir::testing

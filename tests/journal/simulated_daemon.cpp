#include "journal/simulated_daemon.hpp"

#include "connectors/file_connectors.hpp"
#include "runtime/config/recorded_config.hpp"
#include "schema/row_copy.hpp"

namespace weir::testing {
namespace {

constexpr ChannelSize kSize{.batch_rows = 3, .batches = 4};

Config config_in(FileSystem& files, bool commits_each_round) {
  Config config = read_config(SimulatedDaemon::kConfig, files);
  config.registry = file_connectors();
  config.prepare();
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
      topology_(compile_topology(config_, files, log)) {
  const auto group = std::make_shared<WorkerGroup>();
  for (const CompiledProject& project : topology_.projects) {
    graph_.workers.push_back(
        std::make_shared<Worker>(project, log, group, Durability{data_.open(project.plan->project)}));
    loops_.emplace_back(*graph_.workers.back(), WorkerLoop::Mode::Live);
  }
  connect_all(graph_, topology_, make_endpoints(config_, topology_, files, log, disk), projects_, kSize);
}

bool SimulatedDaemon::take_turn(std::size_t actor) {
  bool has_worked = false;
  if (actor >= loops_.size()) {
    const auto index = static_cast<std::ptrdiff_t>(actor - loops_.size());
    const std::ptrdiff_t sources = std::ssize(graph_.sources);
    ConnectorDriver& driver =
        index < sources ? static_cast<ConnectorDriver&>(*std::next(graph_.sources.begin(), index)->driver)
                        : *std::next(graph_.sinks.begin(), index - sources)->driver;
    has_worked = !driver.has_ended() && !driver.step();
  } else if (RunningProject& project = loops_[actor].project(); !project.has_ended()) {
    InputJournal& journal = *project.journal();
    has_worked = !loops_[actor].step();
    // Background work is waited for, so that the seed alone decides what the disk sees.
    journal.await_checkpoint();
    has_worked |= project.outputs().await_catch_ups();
  }
  if (disk_.has_crashed()) throw Error("the process is gone");
  return has_worked;
}

// An actor that has become idle may just have given another work, so one idle round is not enough.
void SimulatedDaemon::run_until_idle() {
  for (std::size_t idle_rounds = 0; idle_rounds < actors(); ++idle_rounds) {
    for (std::size_t actor = 0; actor < actors(); ++actor) {
      if (!take_turn(actor)) continue;
      idle_rounds = 0;
      take_any_turn();
    }
  }
}

PublishAck SimulatedDaemon::post(ProjectId project, const std::string& input, const std::string& key,
                                 const Rows& rows) {
  Worker& worker = *graph_.workers[project];
  InputRoute route = InputRoute::of_source(topology_.projects[project].plan,
                                           *find_input(topology_.plan(project), input), "body");
  route.mark = key;
  route.is_request = true;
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
  const Topology before = topology_;
  topology_.projects.erase(topology_.projects.begin() + static_cast<std::ptrdiff_t>(project));
  topology_ = compile_topology(config_, files_, log_, topology_);
  RunningProject& worker = projects_(project);
  PendingVersion next = worker.instance().pending_version(topology_.projects[project], {});
  if (worker.instance().needs_rebuild(next, RebuildPolicy::AcceptShortHistory)) {
    next.rebuild =
        std::make_shared<Rebuild>(worker.journal()->journal_handle(), next.project, next.migration->missing(),
                                  worker.executor().now(), RebuildPolicy::AcceptShortHistory);
  }
  worker.prepare(next);
  worker.adopt(std::move(next));
  worker.journal()->await_checkpoint();
  reconnect(project, graph_, before, topology_, {}, projects_, kSize);
}

void SimulatedDaemon::stop() {
  for (const ProjectId project : topology_.order) {
    run_until_idle();
    graph_.workers[project]->request_end(EndReason::Interrupted);
  }
  run_until_idle();
}

}  // namespace weir::testing

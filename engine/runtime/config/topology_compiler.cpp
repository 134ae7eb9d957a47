// Compiles the projects of a config, and resolves the bindings between them. topology.hpp declares the entry
// points.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "lower/expressions.hpp"
#include "plan/modules/stream_binder.hpp"
#include "plan/passes/bound_times.hpp"
#include "plan/passes/completion.hpp"
#include "plan/passes/time_check.hpp"
#include "project/compile.hpp"
#include "runtime/config/recorded_config.hpp"
#include "runtime/config/topology.hpp"

namespace weir {
namespace {

// Each project has a thread.
constexpr std::size_t kMaxProjects = 1000;
constexpr std::size_t kMaxCapturingProjects = 16;

class TopologyCompiler {
 public:
  TopologyCompiler(const Config& config, FileSystem& files, const Topology& running)
      : config_(config), files_(files), running_(running) {}

  Topology compile(Log& log) {
    if (config_.projects.size() > kMaxProjects) {
      fail_at(config_.projects[kMaxProjects].name.where,
              fmt::format("a config may have at most {}", counted(kMaxProjects, "project")));
    }
    topology_.projects.resize(config_.projects.size());
    for (ProjectId id = 0; id < config_.projects.size(); ++id) plan_project(id);
    diagnostics_.throw_if_errors();
    for (ProjectId id = 0; id < topology_.projects.size(); ++id) {
      for (const plan::ExternalBinding& link : topology_.plan(id).external_bindings)
        collecting([&] { add_binding(id, link); });
    }
    diagnostics_.throw_if_errors();
    for (ProjectId id = 0; id < topology_.projects.size(); ++id) visit(id);
    diagnostics_.throw_if_errors();
    for (const std::string& warning : diagnostics_.warnings()) log.diagnostic(warning);
    for (auto& [project, facts] : times_)
      topology_.times.push_back(std::make_shared<const plan::TimeFacts>(std::move(facts)));
    return std::move(topology_);
  }

 private:
  template <class Work>
  void collecting(const Work& work) {
    try {
      work();
    } catch (const DiagnosticError& error) {
      diagnostics_.add(error);
    }
  }

  void plan_project(ProjectId id) {
    if (!planned_.insert(id).second) return;
    path_.push_back(id);
    collecting([&] { topology_.projects[id] = compiled(id); });
    path_.pop_back();
  }

  const CompiledProject* running_as(ProjectId id) const {
    const auto found =
        std::ranges::find(running_.projects, config_.projects[id].name.text,
                          [](const CompiledProject& project) { return project.plan->project; });
    return found == running_.projects.end() ? nullptr : &*found;
  }

  CompiledProject compiled(ProjectId id) {
    const ProjectConfig& project = config_.projects[id];
    if (project.name.text.empty() || project.name.text.find('/') != std::string::npos)
      fail_at(project.name.where, "a project's name cannot be empty or have a '/', as it is part of URIs");
    if (const CompiledProject* running = running_as(id)) return *running;
    ProjectSettings settings = ProjectSettings::from(project.settings);
    settings.executor.stores = config_.store_drivers;
    const auto code = std::make_shared<journal::ProjectCode>();
    const auto recorded = project.recorded ? journal::file_system_of(*project.recorded, files_) : nullptr;
    FileSystem& own_files = recorded ? *recorded : files_;
    const bool is_recorded = config_.storage || settings.partitioning;
    const auto recording = is_recorded ? journal::recording_file_system(own_files, code->files) : nullptr;
    FileSystem& files = recording ? *recording : own_files;
    plan::PlanRequest request = plan_request(config_, id, files);
    request.schema_in_other_project = [&](const plan::StreamUri& uri, const Location& where) {
      return code->captured[uri.text()] = published_schema(uri, where);
    };
    // The planner stops if its Diagnostics already hold errors, so each project gets its own.
    Diagnostics own;
    auto plan = plan_of(request, files, own);
    diagnostics_.add(own);
    if (!is_recorded) return {std::move(plan), settings};
    complete_code(*code, config_, id);
    if (!plan || !settings.partitioning) return {std::move(plan), settings, code};
    return {
        plan, settings, code,
        std::make_shared<const plan::PartitionPlan>(plan::plan_partitions(*plan, *settings.partitioning))};
  }

  // Returns the schema of a stream whose columns are captured. That requires planning its publisher first.
  Schema published_schema(const plan::StreamUri& uri, const Location& where) {
    const ProjectId publisher = config_.project_named(uri.project, where);
    refuse_cycle(publisher, where);
    if (path_.size() == kMaxCapturingProjects) {
      fail_at(where,
              fmt::format("captures reach through too many projects: the limit is {}", kMaxCapturingProjects),
              "list each publisher before its subscribers");
    }
    plan_project(publisher);
    const auto& plan = topology_.projects[publisher].plan;
    if (!plan)
      fail_at(where, fmt::format("the columns to capture are unknown, as project '{}' does not compile",
                                 uri.project));
    return plan->schema_of(plan->stream_at(uri.path, where));
  }

  void add_binding(ProjectId own, const plan::ExternalBinding& link) {
    if (!link.other.host.empty()) return;
    const ProjectId other = config_.project_named(link.other.project, link.where);
    const plan::StreamId others = topology_.plan(other).stream_at(link.other.path, link.where);
    plan::check_is_stream(topology_.plan(other).streams[others], link.where);
    const Binding binding =
        link.direction == plan::ExternalBinding::Direction::In
            ? Binding{other, others, own, topology_.plan(own).input_of(link.stream, link.where), link.where}
            : Binding{own, link.stream, other, topology_.plan(other).input_of(others, link.where),
                      link.where};
    // Both projects may declare the same binding.
    if (bound_.emplace(binding.publisher, binding.stream, binding.subscriber, binding.input).second)
      topology_.bindings.push_back(binding);
  }

  // Checks the project's use of time, and adds it to the order. Its publishers are visited first, as their
  // rows supply its times.
  void visit(ProjectId project) {
    if (times_.contains(project)) return;
    path_.push_back(project);
    plan::TimeFacts brought{topology_.projects[project].settings.executor.clock == ClockKind::Arrival, {}};
    plan::TimeBounds::Given bounds;
    for (Binding& binding : topology_.bindings) {
      if (binding.subscriber != project) continue;
      refuse_cycle(binding.publisher, binding.where);
      visit(binding.publisher);
      map(binding);
      binding.checks_max_ahead = config_.is_served && !times_.at(binding.publisher).has_source_of_time;
      bring_times(binding, brought, bounds);
    }
    // Another daemon's stream cannot be inspected yet, so its rows are assumed to carry times.
    brought.has_source_of_time |=
        std::ranges::any_of(topology_.plan(project).external_bindings, [](const plan::ExternalBinding& link) {
          return link.direction == plan::ExternalBinding::Direction::In && !link.other.host.empty();
        });
    path_.pop_back();
    times_[project] = plan::check_time(topology_.plan(project), std::move(brought), diagnostics_);
    check_waits(project, bounds);
    topology_.order.push_back(project);
  }

  void check_waits(ProjectId project, const plan::TimeBounds::Given& brought) {
    const plan::Plan& plan = topology_.plan(project);
    if (!topology_.bindings.empty()) {
      plan::TimeBounds& bounds = bounds_.try_emplace(project, plan, evaluator_, brought).first->second;
      bounds.trace_all();
      plan::refuse_early_completions(plan, bounds, diagnostics_);
    }
    if (!config_.is_served || running_as(project) != nullptr) return;
    for (const plan::Node& node : plan.nodes) {
      if (const std::optional<Location> where = plan::waits_for_end_of_input(node))
        diagnostics_.warning(*where, "these results come at the end of input, which a daemon never reaches",
                             "group by a window, such as TUMBLE(1 DAY), or keep running groups");
    }
  }

  void refuse_cycle(ProjectId publisher, const Location& where) const {
    const auto start = std::ranges::find(path_, publisher);
    if (start == path_.end()) return;
    std::vector<std::string> names{config_.projects[publisher].name.text};
    for (auto id = path_.end(); id != start;) names.push_back(config_.projects[*--id].name.text);
    fail_at(where, "the projects form a cycle: " + joined(names, " -> "),
            "load them as modules of one project");
  }

  void map(Binding& binding) {
    const plan::Plan& subscriber = topology_.plan(binding.subscriber);
    // Only rows that have no time of their own need the subscriber's TIME column.
    const Schema wanted = times_.at(binding.publisher).has_source_of_time
                              ? subscriber.stored_schema_of(subscriber.inputs[binding.input].stream)
                              : input_layout(subscriber, binding.input).schema();
    binding.columns = map_columns(topology_.plan(binding.publisher).schema_of(binding.stream), wanted);
    const std::string ends =
        fmt::format("{} -> {}", topology_.publisher_uri(binding), topology_.subscriber_uri(binding));
    if (running_as(binding.publisher) != nullptr && running_as(binding.subscriber) != nullptr) return;
    for (const std::string& problem : binding.columns.warnings()) {
      if (topology_.projects[binding.subscriber].settings.strict_bindings) {
        diagnostics_.error(binding.where, fmt::format("{}: {}", ends, problem), "strict_bindings is set");
      } else {
        diagnostics_.warning(binding.where, fmt::format("{}: {}", ends, problem),
                             "columns match only by exact name and type");
      }
    }
    for (const std::string& column : binding.columns.unfilled) {
      diagnostics_.error(binding.where, fmt::format("{}: nothing fills the column '{}'", ends, column),
                         "it cannot be NULL, so publish it with the same type, or give it a DEFAULT");
    }
  }

  // Gives the subscriber's TIME column the bound of the publisher's part that fills it.
  void bring_bound(const Binding& binding, std::size_t part, plan::TimeBounds::Given& bounds) const {
    const plan::NodeId stream = topology_.plan(binding.publisher).streams[binding.stream].node;
    const plan::MaybeBound& published = bounds_.at(binding.publisher).of_rows(stream)[part];
    if (!published) return;
    const plan::Plan& subscriber = topology_.plan(binding.subscriber);
    const plan::Input& input = subscriber.inputs[binding.input];
    plan::MaybeBound& own = bounds.try_emplace(input.rows, count_parts(subscriber.schema_of(input.stream)))
                                .first->second[*input.time_column];
    own = own ? plan::common_bound(*own, *published) : published;
  }

  void bring_times(const Binding& binding, plan::TimeFacts& brought, plan::TimeBounds::Given& bounds) const {
    const plan::TimeFacts& publisher = times_.at(binding.publisher);
    brought.has_source_of_time |= publisher.has_source_of_time;
    const auto& published =
        publisher.roles.at(topology_.plan(binding.publisher).streams[binding.stream].node);
    const plan::Plan& subscriber = topology_.plan(binding.subscriber);
    const plan::Input& input = subscriber.inputs[binding.input];
    const Schema& wanted = subscriber.schema_of(input.stream);
    const std::vector<std::size_t> firsts =
        first_parts(topology_.plan(binding.publisher).schema_of(binding.stream));
    std::vector<plan::TimeRole>& roles =
        brought.roles.try_emplace(input.rows, count_parts(wanted), plan::TimeRole::HoldsTime).first->second;
    const std::vector<plan::Expr>& computed = subscriber.streams[input.stream].computed;
    for (std::size_t i = 0, stored = 0, own = 0; i < wanted.size(); ++i) {
      std::optional<std::size_t> source;
      if (computed.empty() || !computed[i]) source = binding.columns.sources[stored++];
      const std::size_t first = firsts.empty() ? 0 : firsts[source.value_or(0)];
      for (std::size_t part = 0; part < wanted[i].type.parts(); ++part, ++own) {
        roles[own] = source ? std::min(roles[own], published[first + part]) : plan::TimeRole::None;
        if (source && own == input.time_column) bring_bound(binding, first + part, bounds);
      }
    }
  }

  const Config& config_;
  FileSystem& files_;
  const Topology& running_;
  Diagnostics diagnostics_;
  Topology topology_;
  std::set<std::tuple<ProjectId, plan::StreamId, ProjectId, plan::InputId>> bound_;
  std::set<ProjectId> planned_;
  std::vector<ProjectId> path_;
  std::map<ProjectId, plan::TimeFacts> times_;
  plan::ConstantEvaluator evaluator_ = lower::evaluate_constant;
  /// Filled only if there are bindings.
  std::map<ProjectId, plan::TimeBounds> bounds_;
};

}  // namespace

plan::PlanRequest plan_request(const Config& config, ProjectId project, FileSystem& files) {
  const auto& [name, module, parameters, bindings, settings, recorded, origin] = config.projects[project];
  plan::PlanRequest request{
      name.text,      nullptr, parameters, bindings, recorded ? recorded->module_path : config.module_path,
      config.registry};
  for (const NamedSettings& store : config.stores) request.stores.push_back(store.name.text);
  try {
    request.module = std::make_shared<const SourceFile>(module.text, read_source_text(files, module.text));
  } catch (const Error& unreadable) {
    fail_at(module.where, unreadable.what());
  }
  return request;
}

Topology compile_topology(const Config& config, FileSystem& files, Log& log, const Topology& running) {
  return TopologyCompiler(config, files, running).compile(log);
}

}  // namespace weir

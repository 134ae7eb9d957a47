// The projects of a config, compiled and bound to each other.
#pragma once

#include "base/log.hpp"
#include "plan/passes/time_check.hpp"
#include "runtime/config/config.hpp"
#include "runtime/config/project_settings.hpp"
#include "schema/binding_rules.hpp"

namespace weir {

struct CompiledProject {
  std::shared_ptr<const plan::Plan> plan;
  ProjectSettings settings;
  /// Set only if the project has a journal, or is partitioned.
  std::shared_ptr<const journal::ProjectCode> code = {};
  /// Set only if the project is partitioned.
  std::shared_ptr<const plan::PartitionPlan> partition_plan = {};
};

/// A stream of one project that feeds an input of another.
struct Binding {
  ProjectId publisher;
  plan::StreamId stream;
  ProjectId subscriber;
  plan::InputId input;
  Location where;
  ColumnMapping columns = {};
  /// Set in a daemon if the publisher has no clock. Its rows then take their times from the subscriber's TIME
  /// column, which nothing has checked against max_ahead yet.
  bool checks_max_ahead = false;
};

struct Topology {
  std::vector<CompiledProject> projects;
  std::vector<Binding> bindings;
  /// Publishers come before their subscribers.
  std::vector<ProjectId> order;
  /// Indexed by ProjectId.
  std::vector<std::shared_ptr<const plan::TimeFacts>> times;

  const plan::Plan& plan(ProjectId project) const { return *projects[project].plan; }

  std::string publisher_uri(const Binding& binding) const;
  std::string subscriber_uri(const Binding& binding) const;
  /// Describes a binding in one line: both ends, and the columns that are dropped, NULL or given their
  /// DEFAULT.
  std::string describe(const Binding& binding) const;
};

/// Whether the two projects are bound alike in both topologies, in which they have the same ids, so that
/// their channel can stay.
bool has_same_bindings(const Topology& a, const Topology& b, ProjectId publisher, ProjectId subscriber);

/// Warns of each bound column that the publisher's new code no longer fills. Throws a diagnostic instead if
/// the subscriber has strict_bindings.
void check_bound_columns(const Topology& next, ProjectId publisher, const plan::Plan& old_code,
                         Log& warnings);

/// Reads the project's top module. Throws a diagnostic if it cannot.
plan::PlanRequest plan_request(const Config& config, ProjectId project, FileSystem& files);

/// Compiles all the projects of a config. Logs warnings, and throws one DiagnosticError that has all the
/// errors. A project that `running` has under the same name is reused, and not compiled again.
Topology compile_topology(const Config& config, FileSystem& files, Log& log, const Topology& running = {});

}  // namespace weir

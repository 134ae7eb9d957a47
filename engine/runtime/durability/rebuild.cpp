#include "runtime/durability/rebuild.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "formats/value/value_text.hpp"
#include "plan/passes/dataflow.hpp"
#include "runtime/durability/replay_start.hpp"

namespace weir {

Rebuild::Rebuild(JournalHandle journal_handle, const CompiledProject& next, std::vector<plan::NodeId> wanted,
                 Nanos now, RebuildPolicy policy)
    : journal_handle_(std::move(journal_handle)), next_(next), wanted_(std::move(wanted)), policy_(policy) {
  const ReplayStart start = find_replay_start(journal_handle_, *next.plan, wanted_, now);
  if (!start.is_exact_at(now)) {
    const std::string needed =
        start.needed == kEndOfTime ? "all the input so far" : "the last " + interval_in_words(start.needed);
    fall_short(fmt::format(
        "that takes {}, and the journal {}", needed,
        start.clock == kNoTime ? "has been trimmed" : "begins at " + timestamp_text(start.clock)));
  }
  first_segment_ = start.checkpoint.segment;
  replayer_.emplace(journal_handle_, start.checkpoint,
                    Replayer::Options{.replacement = next, .keeps_recorded_timing = true});
}

void Rebuild::fall_short(const std::string& why) {
  if (policy_ == RebuildPolicy::Exact) fail_short_history(*next_.plan, wanted_, why);
  is_short_ = true;
  journal_handle_.log.warning(
      fmt::format("project '{}' cannot be rebuilt in full: {}", journal_handle_.project, why));
}

void Rebuild::run_to_end(const ReplayWatch& watch) {
  ReplayProgress progress(journal_handle_.folder, first_segment_, watch);
  replayer_->stop_at(progress.end());
  while (replayer_->step() != 0) {
    const std::optional<std::size_t>& max_memory = next_.settings.max_memory;
    if (const Executor& executor = replayer_->session()->executor();
        max_memory && executor.state_bytes() > *max_memory)
      fail_at({},
              fmt::format(
                  "the new code's state would pass max_memory, which is {}; the largest part is that of {}",
                  size_text(*max_memory), executor.largest_state()));
    progress.report(replayer_->position());
  }
}

// Each round runs what the project has added during the one before. Rounds that no longer shrink would go on
// for ever, so the project then has to wait for the rest.
void Rebuild::catch_up(const ReplayWatch& watch) {
  constexpr Nanos kShortRound = 10 * kMillisecond;
  for (Nanos before = kEndOfTime;;) {
    const Nanos begun = steady_time();
    run_to_end(watch);
    const Nanos taken = steady_time() - begun;
    if (taken < kShortRound || taken > before - (before / 10)) return;
    before = taken;
  }
}

void Rebuild::check_columns() {
  // Any input's times move the clock, so they matter also to the nodes that it does not feed.
  for (const std::string& path : replayer_->inputs_left_out()) {
    fall_short(
        fmt::format("earlier rows of {} ran with another expression or parameter for their TIME, and must "
                    "keep their times, so only the rows since that change can be used",
                    path));
  }
  const plan::Plan& plan = *next_.plan;
  for (const auto& [path, columns] : replayer_->lacking_columns()) {
    const plan::InputId input = *find_input(plan, path);
    const std::vector<bool> is_fed = plan::nodes_fed_by(plan, {input});
    if (std::ranges::none_of(wanted_, [&](plan::NodeId id) { return is_fed[id]; })) continue;
    const Schema& schema = plan.schema_of(plan.inputs[input].stream);
    for (const std::string& column : columns) {
      const std::string lack = fmt::format("earlier rows of {} have no column '{}'", path, column);
      if (!schema[*find_field(schema, column)].is_optional()) {
        fall_short(lack + ", which cannot be NULL and has no DEFAULT");
      } else {
        journal_handle_.log.warning(lack + ", so the rebuild has taken NULL or its DEFAULT");
      }
    }
  }
}

const Executor& Rebuild::finish(const Executor& project) {
  run_to_end({});
  check_columns();
  replayer_->session()->run_input([&](Executor& executor) {
    if (!project.has_waiting_rows()) executor.run_waiting_rows();
    // The new code may lack an input that has moved the clock.
    if (executor.now() < project.now())
      executor.observe_time(shifted(project.now(), executor.options().max_delay));
  });
  return replayer_->session()->executor();
}

ReplayWatch logged_progress(const std::string& project, Log& log) {
  constexpr Nanos kPeriod = 5 * kSecond;
  return [project, &log, next = steady_time() + kPeriod](double share) mutable {
    if (steady_time() < next) return;
    next = steady_time() + kPeriod;
    log.info(fmt::format("project '{}': the new code has run {:.0f}% of the journal", project, 100 * share));
  };
}

std::set<std::string> targets_of(const plan::Plan& plan, const std::vector<plan::NodeId>& nodes) {
  std::set<std::string> targets;
  for (const plan::NodeId id : nodes) targets.insert(plan.nodes[id].target);
  return targets;
}

void fail_short_history(const plan::Plan& plan, const std::vector<plan::NodeId>& nodes,
                        std::string_view why) {
  const std::set<std::string> targets = targets_of(plan, nodes);
  fail_at({},
          fmt::format("project '{}' cannot rebuild {}: {}", plan.project,
                      joined({targets.begin(), targets.end()}), why),
          "to start from less, so that rows may differ from a backtest's, give --accept-short-history");
}

}  // namespace weir

// Implements weir::Project, on top of an ExecutorSession.
#include "weir/project.hpp"

#include <filesystem>
#include <utility>

#include "api/batch_subscriber.hpp"
#include "api/callback_log.hpp"
#include "api/input_writer.hpp"
#include "project/compile.hpp"

namespace weir {
namespace {

using detail::ExecutorSession;

std::shared_ptr<ExecutorSession> make_session(std::string name, SourceFile module,
                                              const ProjectOptions& options,
                                              std::string_view standard_modules) {
  if (options.max_delay < Interval::zero()) throw Error("max_delay cannot be negative");
  if (options.max_delay != Interval::zero() && options.clock == ClockKind::Arrival)
    throw Error("the arrival clock takes no max_delay, as no row is ever late");
  plan::PlanRequest request{std::move(name), std::make_shared<const SourceFile>(std::move(module))};
  for (const auto& [parameter, value] : options.parameters)
    request.parameters.push_back({{parameter, {}}, value});
  request.module_path = options.module_path;
  if (!standard_modules.empty()) request.module_path.emplace_back(standard_modules);
  request.registry = options.registry;
  const ExecutorOptions executor{options.max_delay.count(),      options.late, options.clock,
                                 ir::backend_from_environment(), {},           options.max_partial_matches};
  std::unique_ptr<Log> log = detail::log_for(options.log);
  auto plan = compile_standalone(request, *local_file_system(), *log, options.clock);
  return std::make_shared<ExecutorSession>(std::move(plan), executor, std::move(log));
}

std::vector<std::string> names_of(const ExecutorSession& session, plan::Stream::Role role) {
  std::vector<std::string> names;
  for (const plan::Stream& stream : session.executor().plan().streams) {
    if (stream.is_top_level && stream.role == role) names.push_back(stream.path);
  }
  return names;
}

}  // namespace

Project Project::from_text(std::string_view sql, const ProjectOptions& options,
                           const char* standard_modules) {
  return Project(make_session("main", {"<sql>", std::string(sql)}, options, standard_modules));
}

Project Project::from_file(const std::string& path, const ProjectOptions& options,
                           const char* standard_modules) {
  return Project(make_session(std::filesystem::path(path).stem(),
                              {path, read_source_text(*local_file_system(), path)}, options,
                              standard_modules));
}

std::shared_ptr<detail::InputWriter> Project::open(std::string_view stream, detail::MatchTarget target) {
  session_->refuse_if_journalled("Project::input", "use Runtime::input");
  return make_writer(session_, match_input(*session_, stream, target, detail::StructUse::Push), target);
}

Subscription Project::attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber) {
  session_->refuse_if_journalled("Project::subscribe", "use Runtime::subscribe");
  const plan::StreamId id = match_subscriber(*session_, stream, subscriber->target());
  return session_->subscribe(id, std::move(subscriber));
}

Subscription Project::subscribe_batches(std::string_view stream, BatchCallback callback) {
  session_->refuse_if_journalled("Project::subscribe_batches", "use Runtime::subscribe_batches");
  const plan::StreamId id = detail::stream_to_read(session_->executor().plan(), stream);
  return session_->subscribe(id, detail::batch_subscriber(*session_, id, std::move(callback)));
}

Table Project::table(std::string_view name) {
  return {session_, session_->executor().plan().table_at(name, {})};
}

std::vector<std::string> Project::input_names() const {
  return names_of(*session_, plan::Stream::Role::Input);
}
std::vector<std::string> Project::output_names() const {
  return names_of(*session_, plan::Stream::Role::Output);
}
std::vector<std::string> Project::table_names() const {
  return names_of(*session_, plan::Stream::Role::Table);
}
Row Project::new_row(std::string_view stream) const { return detail::new_row(*session_, stream); }
RowBatch Project::new_batch(std::string_view stream) const { return detail::new_batch(*session_, stream); }

std::optional<Timestamp> Project::now() const {
  const Nanos now = session_->executor().now();
  return now == kNoTime ? std::nullopt : std::optional(Timestamp(Interval(now)));
}

RowCounts Project::counts() const {
  const Executor& executor = session_->executor();
  return {executor.faults().rejected, executor.faults().failed, executor.late_rows_accepted()};
}

std::string Project::save() const { return session_->save(); }
void Project::restore(std::string_view saved) { session_->restore(saved); }

// A callback may destroy the project, so the functions below hold their own reference to its executor
// session.

void Project::advance_to(Timestamp time) {
  std::shared_ptr(session_)->advance_to(time.time_since_epoch().count());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy keeps the session alive.
void detail::push_together(std::shared_ptr<ExecutorSession> session, const std::function<void()>& pushes) {
  session->run_as_group(pushes);
}

void Project::post(std::function<void()> work) { std::shared_ptr(session_)->post(std::move(work)); }

void Project::finish() {
  if (session_->is_in_runtime()) throw Error("a runtime's projects end together, by Runtime::finish");
  std::shared_ptr(session_)->finish();
}

}  // namespace weir

// Runs several projects on their own threads, with bindings between them, inside a host program.
#pragma once

#include <set>

#include "weir/connector.hpp"
#include "weir/detail/row_callback.hpp"
#include "weir/project.hpp"

namespace weir {

/// One project of a runtime that is built in code. The members mean the same as the config keys of those
/// names.
struct ProjectSpec {
  std::string name;
  /// The top module: either its text, or the path of its file.
  std::string sql = {};
  std::string module = {};
  std::map<std::string, std::string> parameters = {};
  /// From the top module's inputs and outputs to URIs: {"Trades", "weir:/feed/Trades"}.
  std::map<std::string, std::string> bindings = {};
  bool strict_bindings = false;
  Interval max_delay = {};
  LatePolicy late = LatePolicy::OwnWindow;
  ClockKind clock = ClockKind::Event;
  /// After this long with no input, an event clock advances by the time that has passed.
  std::optional<Interval> idle = {};
  /// A row whose time is further than this ahead of the wall clock is rejected.
  Interval max_ahead = std::chrono::seconds(10);
  /// The project fails once its state is larger than this many bytes.
  std::optional<std::size_t> max_memory = {};
  /// If set, the project's thread spins, and never sleeps.
  bool busy_poll = false;
  /// The processor that the project's thread is pinned to.
  std::optional<int> cpu = {};
  /// The project fails once one MATCH_RECOGNIZE has more partial matches than this.
  std::size_t max_partial_matches = kDefaultMaxPartialMatches;
};

struct RuntimeOptions {
  /// Folders that LOAD MODULE searches after the config's own module path.
  std::vector<std::string> module_path = {};
  /// How many rows one thread can have waiting for one project. A large row counts once for each KiB.
  std::size_t queue_size = 8192;
  /// Receives log messages, on the runtime's threads. By default, they go to standard error.
  LogCallback log = {};
  Registry registry = {};
  /// Maps the names in STORE clauses to Redis URLs, in addition to a config's own stores; see connectors.hpp.
  std::map<std::string, std::string> stores = {};

  /// Sources and sinks, each with the name of its stream. They come after a config's own.
  std::vector<std::pair<std::string, std::shared_ptr<Source>>> sources = {};
  std::vector<std::pair<std::string, std::shared_ptr<Sink>>> sinks = {};

  /// The folder of the journal, in place of a config's. With neither, the runtime keeps nothing.
  std::string data_dir = {};
  // These need a journal. The first three replace the config keys of those names.
  std::optional<bool> sync = {};
  std::optional<Interval> checkpoint_interval = {};
  std::optional<Interval> keep_journal = {};
  /// The tables and columns that may be lost if the code differs from the journal's, as in `weir serve
  /// --drop`.
  std::vector<std::string> drops = {};
  /// Whether to start although the journal has lost rows, as in `weir serve --accept-loss`.
  bool accept_loss = false;
  /// For code that differs from the journal's.
  RebuildPolicy rebuild = RebuildPolicy::Exact;
};

struct DeployOptions {
  /// The tables and columns that the new code may lose, as in `weir deploy --drop`.
  std::vector<std::string> drops = {};
  /// If set, the deploy is only checked.
  bool dry_run = false;
  RebuildPolicy rebuild = RebuildPolicy::Exact;
};

/// What a deploy did, or would do.
struct DeployResult {
  /// False for a new project.
  bool replaces_code = false;
  /// The streams and tables whose statements are new or changed: those that get their state from the journal,
  /// and those that start without state.
  std::set<std::string> rebuilt = {};
  std::set<std::string> emptied = {};
  /// For a dry run with a journal: how many rows of each output the new code would have altered in the last
  /// day.
  std::map<std::string, std::uint64_t> differing_rows = {};
};

/// Pushes structs, or Rows, into one input of a runtime. Several threads may use it at once, and it may
/// outlive the runtime.
///
/// A push copies the row into a lock-free queue. If one push returns before another to the same project
/// begins, its row runs first; only a callback's push to its own project goes ahead of the queue. All calls
/// throw weir::Error unless the project is running, and then the row is not taken.
template <class Struct>
class RuntimeInput {
 public:
  /// Waits while the queue is full. A callback of this runtime never waits: backpressure pauses its project's
  /// input instead.
  void push(const Struct& value) const {
    writer_->push(detail::row_filler_of(members_, value), detail::WhenFull::Wait);
  }
  /// Pushes a row without waiting. Returns false, and does not take the row, if the queue is full.
  [[nodiscard]] bool try_push(const Struct& value) const {
    return writer_->push(detail::row_filler_of(members_, value), detail::WhenFull::Refuse);
  }

  /// Pushes each row in turn, so another thread's rows may come between them.
  void push_all(std::span<const Struct> values) const {
    for (const Struct& value : values) push(value);
  }
  /// The batch may be of any stream, like a pushed Row.
  void push_all(const RowBatch& rows) const
    requires std::same_as<Struct, Row>
  {
    detail::check_is_pushable(rows);
    rows.for_each([this](const Row& row) { push(row); });
  }

 private:
  friend class Runtime;
  RuntimeInput() = default;

  detail::Members<Struct> members_;
  std::shared_ptr<detail::ConcurrentInputWriter> writer_;
};

/// A set of projects that each run on a thread of their own. Any thread may call it, and streams are named
/// "PROJECT/STREAM". Failures throw weir::Error.
///
/// Callbacks run on their project's thread. If one throws, the exception is logged and the project continues;
/// `stop`, `finish` or `run` rethrows the first such exception.
///
/// With a journal, a runtime starts from the state that it had. A callback then gets a row only once the
/// input that caused it is committed, and never gets a row of an earlier start.
class Runtime {
 public:
  /// Reads a TOML config, and opens its sources and sinks.
  static Runtime load(const std::string& path, const RuntimeOptions& options = {}) {
    return from_file(path, options, WEIR_MODULES_DIR);
  }

  static Runtime compile(const std::vector<ProjectSpec>& projects, const RuntimeOptions& options = {}) {
    return from_projects(projects, options, WEIR_MODULES_DIR);
  }

  Runtime(Runtime&&) noexcept = default;
  Runtime& operator=(Runtime&& other) noexcept;
  /// Stops the runtime, and throws nothing. Subscriptions that were dropped by then miss the remaining rows,
  /// so call `stop` while they live. A runtime must not be destroyed by one of its callbacks.
  ~Runtime();

  /// Structs and Rows match their streams as in Project.
  template <class Struct = Row>
  RuntimeInput<Struct> input(std::string_view stream) {
    RuntimeInput<Struct> input;
    input.writer_ = open(stream, input.members_.target());
    return input;
  }

  /// The callback receives all the rows that result from later pushes. Any thread may drop the subscription,
  /// which waits for a call in progress; no call follows. The callback itself is destroyed later, on its
  /// project's thread.
  template <class Struct = Row, std::invocable<const Struct&> Callback>
  Subscription subscribe(std::string_view stream, Callback callback) {
    return attach(stream, std::make_unique<detail::TypedRowCallback<Struct, Callback>>(std::move(callback)));
  }
  /// Like `subscribe`, but the callback gets the rows that the project has produced since its last call. No
  /// row waits for a batch to fill.
  Subscription subscribe_batches(std::string_view stream, BatchCallback callback);

  Row new_row(std::string_view stream) const;
  RowBatch new_batch(std::string_view stream) const;

  /// Runs `work` with exclusive access to the project, after the rows pushed to it so far, and returns or
  /// throws what `work` does. Use it to reach the project's tables, clock and saved state, also before
  /// `start` and after `stop`. Handles that `work` takes from the project must be used and dropped only in
  /// such work, or in the project's callbacks. A callback may `call` only its own project.
  ///
  /// With a journal, `work` may read and may advance the clock. Whatever else would change the project
  /// throws.
  template <std::invocable<Project&> Work>
  auto call(std::string_view project, Work work) {
    using Result = std::remove_cvref_t<std::invoke_result_t<Work, Project&>>;
    if constexpr (std::is_void_v<Result>) {
      run_and_wait(project, std::ref(work));
    } else {
      std::optional<Result> result;
      run_and_wait(project, [&](Project& own) { result.emplace(work(own)); });
      return Result(std::move(*result));
    }
  }

  /// Like `call`, but does not wait, so any callback may use it. An exception from `work` is handled like a
  /// callback's. While the project has no thread, as before `start` and once it has ended, `work` runs at
  /// once on the caller's thread.
  void post(std::string_view project, std::function<void(Project&)> work);

  /// Waits until the rows that have been pushed so far have run in their projects, and are in the journal if
  /// there is one. Throws if a project has failed. A callback must not call it.
  void sync();

  /// Replaces the code of the running project of that name, which keeps its state as under `weir deploy`, or
  /// else starts a new project. Parameters and bindings that `project` does not name keep their values.
  ///
  /// RuntimeInputs and subscriptions go on, with the columns that they were made with. If the new code does
  /// not fit one of them, or a handle from `call` is alive, the deploy throws and changes nothing. A callback
  /// must not call it.
  DeployResult deploy(const ProjectSpec& project, const DeployOptions& options = {});
  /// Ends a project, and sets its journal aside. Throws if another project is bound to it, or a handle to it
  /// is alive.
  void undeploy(std::string_view project);

  /// The status of every source, sink and store.
  std::vector<ConnectorStatus> status() const;

  /// Starts the threads. A project reads its files to their end before it takes pushed rows.
  void start();
  /// After `start`: waits until each source that is not live has ended or failed, and its rows have run in
  /// all the projects. A callback must not call it.
  void wait_for_sources();
  /// Refuses new pushes, runs all that was pushed and all that callbacks push in turn, and closes the sinks.
  /// Windows stay open. Throws if a source, a sink or a project has failed. A callback must not call it.
  void stop();
  /// Like `stop`, but it is the end of input: files are read to their end, and every window closes. A journal
  /// cannot record that, so with one this throws, as does `run`.
  void finish();
  /// For a backtest, in place of `start`, `stop` and `finish`: runs the sources to their end, as
  /// `weir run` does. The only pushes that it accepts are a callback's to its own project.
  void run();

 private:
  class State;

  explicit Runtime(std::shared_ptr<State> state) : state_(std::move(state)) {}

  static Runtime from_file(const std::string& path, const RuntimeOptions& options,
                           const char* standard_modules);
  static Runtime from_projects(const std::vector<ProjectSpec>& projects, const RuntimeOptions& options,
                               const char* standard_modules);
  std::shared_ptr<detail::ConcurrentInputWriter> open(std::string_view stream, detail::MatchTarget target);
  Subscription attach(std::string_view stream, std::unique_ptr<detail::RowCallback> callback);
  void run_and_wait(std::string_view project, const std::function<void(Project&)>& work);

  std::shared_ptr<State> state_;
};

}  // namespace weir

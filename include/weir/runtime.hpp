// Runs several projects on their own threads, with bindings between them, inside a host program.
#pragma once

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
  LatePolicy late = LatePolicy::Accept;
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
};

/// Pushes structs, or Rows, into one input of a runtime. Several threads may use it at once, and it may
/// outlive the runtime.
///
/// A push copies the row into a lock-free queue. If one push returns before another to the same project
/// begins, its row runs first; only a callback's push to its own project goes ahead of the queue. Both calls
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
class Runtime {
 public:
  /// Reads a TOML config, and opens its sources and sinks.
  static Runtime load(const std::string& path, const RuntimeOptions& options = {}) {
    return from_file(path, options, detail::file_connectors(), WEIR_MODULES_DIR);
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
  template <detail::RowType Struct = Row>
  RuntimeInput<Struct> input(std::string_view stream) {
    RuntimeInput<Struct> input;
    input.writer_ = open(stream, input.members_.target());
    return input;
  }

  /// The callback receives all the rows that result from later pushes. Any thread may drop the subscription,
  /// which waits for a call in progress; no call follows. The callback itself is destroyed later, on its
  /// project's thread.
  template <detail::RowType Struct = Row, std::invocable<const Struct&> Callback>
  Subscription subscribe(std::string_view stream, Callback callback) {
    return attach(stream, std::make_unique<detail::TypedSubscriber<Struct, Callback>>(std::move(callback)));
  }

  Row new_row(std::string_view stream) const;

  /// Runs `work` with exclusive access to the project, after the rows pushed to it so far, and returns or
  /// throws what `work` does. Use it to reach the project's tables, clock and saved state, also before
  /// `start` and after `stop`. Handles that `work` takes from the project must be used and dropped only in
  /// such work, or in the project's callbacks. A callback may `call` only its own project.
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

  /// Starts the threads. A project reads its files to their end before it takes pushed rows.
  void start();
  /// Refuses new pushes, runs all that was pushed and all that callbacks push in turn, and closes the sinks.
  /// Windows stay open. Throws if a source, a sink or a project has failed. A callback must not call it.
  void stop();
  /// Like `stop`, but it is the end of input: files are read to their end, and every window closes.
  void finish();
  /// For a backtest, in place of `start`, `stop` and `finish`: runs the config's sources to their end, as
  /// `weir run` does. The only pushes that it accepts are a callback's to its own project.
  void run();

 private:
  class State;

  explicit Runtime(std::shared_ptr<State> state) : state_(std::move(state)) {}

  static Runtime from_file(const std::string& path, const RuntimeOptions& options,
                           const detail::ConnectorKinds& connectors, const char* standard_modules);
  static Runtime from_projects(const std::vector<ProjectSpec>& projects, const RuntimeOptions& options,
                               const char* standard_modules);
  std::shared_ptr<detail::ConcurrentInputWriter> open(std::string_view stream, detail::MatchTarget target);
  Subscription attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber);
  void run_and_wait(std::string_view project, const std::function<void(Project&)>& work);

  std::shared_ptr<State> state_;
};

}  // namespace weir

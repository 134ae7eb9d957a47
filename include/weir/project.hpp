// Compiles a project and runs it on the caller's thread: the simplest way to embed Weir.
#pragma once

#include "weir/detail/ports.hpp"
#include "weir/options.hpp"
#include "weir/row_batch.hpp"
#include "weir/table.hpp"

namespace weir {
namespace detail {
class HostedProject;
/// Runs `pushes`, and gives batch callbacks the rows of all of them together.
void push_together(std::shared_ptr<ExecutorSession> session, const std::function<void()>& pushes);
}  // namespace detail

/// Pushes structs, or Rows, into one input stream. It keeps its project's state alive.
template <class Struct>
class Input {
 public:
  /// Runs the row, and every callback that it leads to, before it returns, so views in `value` need only last
  /// for the call. From inside a callback, the row is copied and runs after the current one.
  void push(const Struct& value) const {
    if (!Members::kIsPlain || !run_kernel(&value)) push_as_row(value);
  }

  /// Pushes each row in turn. If a push throws, the later rows are not pushed.
  void push_all(std::span<const Struct> values) const {
    detail::push_together(session_, [&] {
      for (std::span left = values; !left.empty();) {
        const std::size_t taken =
            Members::kIsPlain ? writer_->take_plain(left.data(), left.size(), sizeof(Struct)) : 0;
        if (taken == 0) push(left.front());
        left = left.subspan(std::max<std::size_t>(taken, 1));
      }
    });
  }
  /// The batch may be of any stream, like a pushed Row.
  void push_all(const RowBatch& rows) const
    requires std::same_as<Struct, Row>
  {
    detail::check_is_pushable(rows);
    detail::push_together(session_, [&] { rows.for_each([this](const Row& row) { push(row); }); });
  }

 private:
  friend class Project;
  using Members = detail::Members<Struct>;
  using Kernel = detail::InputKernel;

  Input() = default;

  bool run_kernel(const void* value) const {
    if (kernel_ == nullptr) return false;
    const std::int64_t status = kernel_->run(value);
    return status == Kernel::kDone || writer_->finish(value, status);
  }

  void push_as_row(const Struct& value) const {
    std::byte* row = writer_->row();
    if constexpr (Members::kIsFlat) {
      if (row == nullptr) {
        const typename Members::OwnRow own(value);
        if (Members::kIsPlain || !run_kernel(own.data())) writer_->take(own.data());
        return;
      }
    }
    members_.write(row, value);
    writer_->take(row);
  }

  const Kernel* kernel_ = nullptr;
  Members members_;
  std::shared_ptr<detail::InputWriter> writer_;
  std::shared_ptr<detail::ExecutorSession> session_;
};

/// The rows that have gone wrong since the project was compiled.
struct RowCounts {
  /// Rows that went to a REJECT stream.
  std::uint64_t rejected = 0;
  /// Rows that went to ERRORS.
  std::uint64_t failed = 0;
  std::uint64_t accepted_late = 0;
};

/// A module with all that it loads, run by the caller's thread.
///
/// It starts no thread, opens no socket and reads no wall clock. A project, its inputs and its subscriptions
/// belong to one thread at a time. Failures throw weir::Error. If a callback throws, the call that led to it
/// rethrows the exception once that input step is done, and the project stays usable.
class Project {
 public:
  /// The project is called `main`, and looks for modules in the working folder first.
  static Project compile(std::string_view sql, const ProjectOptions& options = {}) {
    return from_text(sql, options, WEIR_MODULES_DIR);
  }

  /// The project is named after the file.
  static Project load(const std::string& path, const ProjectOptions& options = {}) {
    return from_file(path, options, WEIR_MODULES_DIR);
  }

  Project(Project&&) noexcept = default;
  Project& operator=(Project&&) noexcept = default;

  /// Opens an input stream, or a table, whose rows are then upserted. Each member of the struct must match a
  /// column by name and type. Other columns take their DEFAULT, else NULL, and a warning names them. A pushed
  /// Row of another stream may also have fields that this stream lacks.
  template <class Struct = Row>
  Input<Struct> input(std::string_view stream) {
    Input<Struct> input;
    input.writer_ = open(stream, input.members_.target());
    input.kernel_ = input.writer_->kernel();
    input.session_ = session_;
    return input;
  }

  /// Calls `callback` with each row of the stream. Each member of the struct must match a column by name and
  /// type. Views, and a Row that is not copied, are valid only during the call. A NULL for a member that is
  /// not a std::optional is a row error.
  template <class Struct = Row, std::invocable<const Struct&> Callback>
  Subscription subscribe(std::string_view stream, Callback callback) {
    return attach(stream, std::make_unique<detail::TypedSubscriber<Struct, Callback>>(std::move(callback)));
  }

  /// Calls `callback` with the stream's rows of each input step, or of each `push_all`, once that is done. It
  /// may get a large number of rows in several batches.
  Subscription subscribe_batches(std::string_view stream, BatchCallback callback);

  Table table(std::string_view name);

  // The names of the top module's inputs, outputs and tables, in the order declared.
  std::vector<std::string> input_names() const;
  std::vector<std::string> output_names() const;
  std::vector<std::string> table_names() const;
  /// A row of any stream or table, with each column's DEFAULT, else NULL.
  Row new_row(std::string_view stream) const;
  /// An empty batch with the columns of any stream or table, to fill and push.
  RowBatch new_batch(std::string_view stream) const;

  /// Runs `work` between input steps: at once, or from inside a callback, when the current step is done.
  void post(std::function<void()> work);

  /// The project's clock, or nullopt if it has not been given a time yet.
  std::optional<Timestamp> now() const;
  /// Advances the clock, which closes the windows that end by then.
  void advance_to(Timestamp time);
  /// Signals the end of input, which closes every window. Nothing can be pushed after it.
  void finish();

  RowCounts counts() const;

  /// Returns all the project's state as bytes, which later versions of Weir read too. Inside a stream's
  /// callback it throws: call it through `post`.
  std::string save() const;
  /// Restores the state that `save` returned. Call it before the first input step; it calls no callback. If
  /// the bytes are corrupt, or a statement that keeps state has changed, it throws and changes nothing.
  void restore(std::string_view saved);

 private:
  friend class detail::HostedProject;

  explicit Project(std::shared_ptr<detail::ExecutorSession> session) : session_(std::move(session)) {}

  static Project from_text(std::string_view sql, const ProjectOptions& options, const char* standard_modules);
  static Project from_file(const std::string& path, const ProjectOptions& options,
                           const char* standard_modules);
  std::shared_ptr<detail::InputWriter> open(std::string_view stream, detail::MatchTarget target);
  Subscription attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber);

  std::shared_ptr<detail::ExecutorSession> session_;
};

}  // namespace weir

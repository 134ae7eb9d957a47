// Replays a project's journal from a checkpoint.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "journal/store_log.hpp"
#include "project/admission.hpp"
#include "project/executor_session.hpp"
#include "runtime/durability/journal_handle.hpp"

namespace weir {

/// Creates an executor session whose shared tables go through `store_log`. It writes no log messages during
/// replay.
std::shared_ptr<detail::ExecutorSession> new_logged_session(
    const CompiledProject& project, const std::shared_ptr<journal::StoreLog>& store_log, Log& log);

/// A journal stores only input steps, so all that needs earlier state or output uses this class: recovery,
/// `weir replay`, and readers that are behind.
class Replayer {
 public:
  struct Options {
    /// If set, this code runs instead of all the recorded code.
    std::optional<CompiledProject> replacement = {};
    /// Whether the replacement orders and admits rows as the recorded code did, so that its clock keeps step
    /// with the project's. It then leaves out the rows for which it would compute another TIME.
    bool keeps_recorded_timing = false;
    /// Already compiled code. It is used instead of compiling, if it equals the recorded code.
    std::optional<CompiledProject> expected = {};
    std::shared_ptr<journal::StoreLog> store_log = std::make_shared<journal::StoreLog>();
    /// Called with each executor before its first input step, while the previous executor still exists.
    std::function<void(const Executor&)> on_code = [](const Executor& /*executor*/) {};
  };

  Replayer(JournalHandle journal_handle, const journal::Checkpoint& start, Options options);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() { options_.store_log->next_recorded = nullptr; }

  static constexpr std::size_t kRowsPerStep = 128;
  /// Replays one event, or up to `max_rows` rows, and returns the number of events. That is 0 at the end of
  /// the journal, though a daemon may append more.
  std::size_t step(std::size_t max_rows = kRowsPerStep);
  /// Makes the journal seem to end there.
  void stop_at(const journal::Position& end) { end_ = end; }
  /// The end of the frames that have been read.
  journal::Position position() const {
    return {reader_.segment().header().number, reader_.segment().offset()};
  }
  /// Emits each table's rows to its subscribers, as a daemon does when it stops. With `is_end_of_input`, it
  /// also closes windows.
  void end(bool is_end_of_input);

  /// The current executor session. It is null until the first code has been loaded.
  const std::shared_ptr<detail::ExecutorSession>& session() const { return session_; }
  const CompiledProject& project() const { return project_; }
  /// The columns of the code's inputs that replayed rows have lacked, by the input's path.
  const std::map<std::string, std::set<std::string>>& lacking_columns() const { return lacking_columns_; }
  /// The inputs of which rows have been left out under `keeps_recorded_timing`.
  const std::set<std::string>& inputs_left_out() const { return inputs_left_out_; }
  /// The latest frame that has been read, during an input step.
  const journal::FrameReader::Frame& frame() const { return frames_.back(); }
  /// Whether the project had finished its files and gone live by the latest input step.
  bool is_live() const { return is_live_; }

 private:
  struct Entry {
    SourceDescriptor source;
    std::optional<Admission> admission = {};
  };

  bool has_event();
  std::optional<journal::StoreEvent> store_event(const std::string& table);
  CompiledProject compiled(const std::string& code) const;
  void switch_code(CompiledProject project, const journal::DeployEvent& deploy);
  /// Switches to the replacement, unless that runs already with the timing of `recorded`.
  void replace_code(const CompiledProject& recorded);
  /// Returns the number of rows, which include those that directly follow the event.
  std::size_t run_rows(const journal::RowEvent& event, std::size_t max_rows);
  void run(const journal::SourceEvent& event);
  void run(const journal::ClockEvent& event);
  void run(const journal::StoreEvent& event);
  void run(const journal::DeployEvent& event);
  void run(const journal::SinkErrorEvent& event);

  JournalHandle journal_handle_;
  Options options_;
  journal::FrameReader reader_;
  /// The journal frames that the current input step may point into.
  std::deque<journal::FrameReader::Frame> frames_;
  journal::EventReader events_;
  /// A store's reply that has been read from the journal, but not yet consumed.
  std::optional<journal::StoreEvent> next_of_store_;
  CompiledProject project_;
  std::shared_ptr<detail::ExecutorSession> session_;
  std::map<std::uint64_t, Entry> sources_;
  std::set<std::string> missing_inputs_;
  /// The inputs whose TIME the replacement computes otherwise than the code that is recorded at this point.
  std::set<std::string> retimed_inputs_;
  std::set<std::string> inputs_left_out_;
  std::map<std::string, std::set<std::string>> lacking_columns_;
  journal::Position end_{UINT64_MAX, 0};
  std::vector<InputRow> rows_;
  PublishAck ack_;
  bool is_live_ = false;
  bool has_incomplete_input_ = false;
};

}  // namespace weir

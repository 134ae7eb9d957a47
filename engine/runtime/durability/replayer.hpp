// Replays a project's journal from a checkpoint.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "journal/store_log.hpp"
#include "project/executor_session.hpp"
#include "runtime/admission/row_admission.hpp"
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

  /// Replays one event. Returns false at the end of the journal, though a daemon may append more.
  bool step();
  /// Emits each table's rows to its subscribers, as a daemon does when it stops. With `is_end_of_input`, it
  /// also closes windows.
  void end(bool is_end_of_input);

  /// The current executor session. It is null until the first code has been loaded.
  const std::shared_ptr<detail::ExecutorSession>& session() const { return session_; }
  const CompiledProject& project() const { return project_; }
  /// Whether the project had finished its files and gone live by the latest input step.
  bool is_live() const { return is_live_; }

 private:
  struct Entry {
    journal::SourceDescriptor source;
    std::optional<RowAdmission> admission = {};
  };

  bool has_event();
  std::optional<journal::StoreEvent> store_event(const std::string& table);
  CompiledProject compiled(const std::string& code) const;
  void switch_code(CompiledProject project, const std::vector<std::string>& drops);
  void run(const journal::RowEvent& event);
  void run(const journal::SourceEvent& event);
  void run(const journal::ClockEvent& event);
  void run(const journal::StoreEvent& event);
  void run(const journal::DeployEvent& event);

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
  PublishAck ack_;
  bool is_live_ = false;
  bool has_incomplete_input_ = false;
};

}  // namespace weir

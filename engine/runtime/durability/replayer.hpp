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

/// Its shared tables go through the tape, and it logs nothing while that is played.
std::shared_ptr<detail::ExecutorSession> logged_host(const CompiledProject& project,
                                                     const std::shared_ptr<journal::StoreLog>& store_log,
                                                     Log& log);

/// Runs a project's journal again, from a checkpoint on.
class Replayer {
 public:
  struct Options {
    /// Runs in place of all the recorded code.
    std::optional<CompiledProject> instead = {};
    /// Spares compiling, if it is what was recorded.
    std::optional<CompiledProject> expected = {};
    std::shared_ptr<journal::StoreLog> store_log = std::make_shared<journal::StoreLog>();
    /// Is given each machine before its first input, while the one before is still there.
    std::function<void(const Executor&)> on_code = [](const Executor& /*machine*/) {};
  };

  Replayer(JournalHandle journal_handle, const journal::Checkpoint& start, Options options);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() { options_.store_log->play = nullptr; }

  /// Runs one input. Gives false at the end of the journal, to which a daemon may yet add.
  bool step();
  /// Gives each table's subscribers its rows, as a daemon does when it stops. The end of input also closes
  /// windows.
  void end(bool is_end_of_input);

  /// Null before the first code.
  const std::shared_ptr<detail::ExecutorSession>& host() const { return host_; }
  const CompiledProject& project() const { return project_; }
  /// Whether the latest input came after the project's files.
  bool is_live() const { return is_live_; }

 private:
  struct Entry {
    journal::SourceDescriptor way;
    std::optional<RowAdmission> admission = {};
  };

  bool has_event();
  std::optional<journal::StoreEvent> store_event(const std::string& table);
  CompiledProject compiled(const std::string& code) const;
  void take_over(CompiledProject project, const std::vector<std::string>& drops);
  void run(const journal::RowEvent& event);
  void run(const journal::SourceEvent& event);
  void run(const journal::ClockEvent& event);
  void run(const journal::StoreEvent& event);
  void run(const journal::DeployEvent& event);

  JournalHandle journal_handle_;
  Options options_;
  journal::FrameReader reader_;
  /// The current input may point into any of them.
  std::deque<journal::FrameReader::Frame> frames_;
  journal::EventReader events_;
  std::optional<journal::StoreEvent> next_of_store_;
  CompiledProject project_;
  std::shared_ptr<detail::ExecutorSession> host_;
  std::map<std::uint64_t, Entry> ways_;
  std::set<std::string> missing_inputs_;
  PublishAck ack_;
  bool is_live_ = false;
  bool is_unfinished_ = false;
};

}  // namespace weir

// A worker's use of its journal: recovers the project, and then records each input step.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "runtime/channel/control_message.hpp"
#include "runtime/durability/replayer.hpp"

namespace weir {

/// How far a sink or a bound project has read a stream.
struct ReaderProgress {
  std::string name;
  /// The offset that the reader has stored, from which it would resume.
  std::uint64_t stored_rows;
  /// The rows that it is known to have received, which may be more.
  std::uint64_t received_rows;
};

/// Input steps are committed in groups. The worker holds back outputs and acknowledgements until `commit`.
class InputJournal {
 public:
  InputJournal(JournalHandle journal_handle, journal::FolderScan scan, const journal::Options& options);

  /// Any thread may call these three.
  const JournalHandle& journal_handle() const { return journal_handle_; }
  std::uint64_t run_id() const { return run_id_; }
  bool accepts_loss() const { return writer_.options().accepts_loss; }

  struct Recovered {
    CompiledProject project;
    /// Null if the journal is empty.
    std::shared_ptr<detail::ExecutorSession> session;
  };
  /// Restores the last checkpoint, and replays the input steps after it. Store links call `on_store_changes`
  /// when there is something to poll.
  Recovered recover(const CompiledProject& expected, HealthBoard& health,
                    std::function<void()> on_store_changes);
  std::shared_ptr<detail::ExecutorSession> new_session(const CompiledProject& project) const {
    return new_logged_session(project, store_log_, journal_handle_.log);
  }

  journal::Writer& writer() { return writer_; }
  /// Returns the number by which rows refer to the descriptor. It is valid until the writer's segment
  /// changes.
  std::uint64_t number_of(const SourceDescriptor& source);
  /// Records a switch to `executor`, which has run no input step yet. A checkpoint is then due, unless this
  /// is the first code.
  void add_deploy(const journal::DeployEvent& deploy, const Executor& executor);

  /// The memory used by the remembered Idempotency-Keys.
  std::size_t key_bytes() const { return writer_.expiring_bytes(); }
  const journal::Mark& mark(const std::string& name) const { return writer_.mark(name); }

  /// Returns the offset at which a reader of the stream resumes. `rows_here` is the stream's own count. If
  /// the journal has lost rows that the reader has received, it throws CorruptFile, or under --accept-loss
  /// returns nothing.
  std::optional<std::uint64_t> check_reader(const ReaderProgress& reader, const std::string& stream,
                                            std::uint64_t rows_here) const;
  void set_binding_offset(const std::string& name, StreamOffset offset) {
    writer_.change_mark(name) = {offset.run, offset.rows};
  }
  /// Returns the offset at which a binding resumes. A new binding, or one whose stream is numbered afresh,
  /// starts at `now`.
  StreamOffset resume_binding(const std::string& name, StreamOffset now);
  /// Makes the publisher's journal keep the binding's rows until this journal has committed them.
  void pin_binding(const std::string& name, InputJournal& publisher, const std::string& stream);
  std::shared_ptr<journal::RetentionPin> pin(const std::string& stream, std::uint64_t rows,
                                             Numbering numbering = Numbering::Live) {
    return writer_.retention().pin(stream, rows, numbering);
  }
  /// Forgets all bindings but the ones in `names`. A forgotten binding starts anew if it is added again.
  void keep_only_bindings(const std::set<std::string>& names);

  bool has_uncommitted_inputs() const { return writer_.uncommitted_bytes() != 0; }
  /// Whether to commit although more input steps wait.
  bool is_commit_due() const;
  void commit();
  /// See journal::Writer::commit_or_discard.
  void commit_or_discard() { writer_.commit_or_discard(); }
  /// The wall time at which the next checkpoint is due.
  Nanos checkpoint_due() const { return writer_.checkpoint_due(); }
  void checkpoint(const Executor& executor);
  void await_checkpoint() { writer_.await_checkpoint(); }

 private:
  JournalHandle journal_handle_;
  journal::Writer writer_;
  journal::Checkpoint start_;
  bool is_from_format_1_;
  std::uint64_t run_id_;
  std::shared_ptr<journal::StoreLog> store_log_ = std::make_shared<journal::StoreLog>();
  /// The numbers of the source descriptors in the current segment, by their encoding.
  std::map<std::string, std::uint64_t> source_numbers_;
  /// Pins on the journals of publishers, by the names of the bindings' marks.
  std::map<std::string, std::shared_ptr<journal::RetentionPin>> binding_pins_;
  std::optional<Nanos> commit_interval_;
  Nanos next_commit_ = kNoTime;
};

inline std::string binding_mark(const std::string& from, const std::string& to) {
  return "binding:" + from + " -> " + to;
}

}  // namespace weir

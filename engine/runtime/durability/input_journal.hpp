#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "runtime/admission/input_channel.hpp"
#include "runtime/durability/replayer.hpp"

namespace weir {

/// A worker's journal: it brings the project back, and takes down each input before that runs.
class InputJournal {
 public:
  InputJournal(JournalHandle journal_handle, journal::FolderScan survey, const journal::Options& options);

  /// Any thread may use these.
  const JournalHandle& journal_handle() const { return journal_handle_; }
  std::uint64_t run() const { return run_; }
  bool accepts_loss() const { return writer_.options().accepts_loss; }

  struct Recovered {
    CompiledProject project;
    /// Null if the journal is empty.
    std::shared_ptr<detail::ExecutorSession> host;
  };
  /// Runs the inputs since the last checkpoint. `on_store_news` is for stores' links.
  Recovered recover(const CompiledProject& expected, std::function<void()> on_store_news);
  std::shared_ptr<detail::ExecutorSession> new_host(const CompiledProject& project) const {
    return logged_host(project, store_log_, journal_handle_.log);
  }

  /// Gives false for a row that is to be dropped, as the project has had it.
  bool add(journal::RowEvent event, InputRoute& route, PublishAck& ack);
  /// The row that was added last.
  void note_reject(InputRoute& route);
  void note_failures(InputRoute& route, std::uint64_t rows);
  /// A new Idempotency-Key is refused once the keys take `room_for_keys` bytes.
  void add(const ControlMessage& control_message, InputRoute& route, PublishAck& ack,
           std::size_t room_for_keys);
  void add(const journal::ClockEvent& event) { writer_.events().add(event); }
  /// The change to that machine, which has had no input. A checkpoint is due after it.
  void add_deploy(const CompiledProject& project, const std::vector<std::string>& drops,
                  const Executor& executor);

  /// The memory of the Idempotency-Keys that it remembers.
  std::size_t key_bytes() const { return writer_.expiring_bytes(); }
  const journal::Mark& mark(const std::string& name) const { return writer_.mark(name); }
  std::map<std::string, Source::Resumption::File> files_under(const std::string& series) const;
  /// So that they are read again at the next start.
  void forget_files_of(const std::string& input);
  /// Throws Damage if a reader has had more of a stream's rows than this journal gives, unless that is
  /// accepted. Gives whether it has.
  bool check_reader(std::string_view reader, std::uint64_t rows_read, std::uint64_t rows_here) const;
  /// Where a binding goes on. One that is new, or whose stream is numbered afresh, starts at `now`.
  StreamOffset resume_binding(const std::string& name, StreamOffset now);
  /// Has the publisher's journal keep the rows of that binding until this one has committed them.
  void pin_binding(const std::string& name, InputJournal& publisher, const std::string& stream);
  std::shared_ptr<journal::RetentionPin> pin(const std::string& stream, std::uint64_t rows) {
    return writer_.retention().pin(stream, rows);
  }
  /// Any other starts anew, should it come back.
  void keep_only_bindings(const std::set<std::string>& names);

  bool has_uncommitted_inputs() const { return writer_.uncommitted_bytes() != 0; }
  /// Whether to commit although more inputs wait.
  bool is_commit_due() const;
  void commit();
  /// As journal::Writer::commit_or_discard.
  void commit_or_discard() { writer_.commit_or_discard(); }
  /// A wall time.
  Nanos checkpoint_due() const { return writer_.checkpoint_due(); }
  void checkpoint(const Executor& executor);
  void await_checkpoint() { writer_.await_checkpoint(); }

 private:
  void name_way(InputRoute& route);

  JournalHandle journal_handle_;
  journal::Writer writer_;
  journal::Checkpoint start_;
  std::uint64_t run_;
  std::shared_ptr<journal::StoreLog> store_log_ = std::make_shared<journal::StoreLog>();
  /// Those that this segment has, by their bytes.
  std::map<std::string, std::uint64_t> ways_;
  /// On the journals of publishers, by the names of the bindings' marks.
  std::map<std::string, std::shared_ptr<journal::RetentionPin>> binding_pins_;
  std::optional<Nanos> group_time_;
  Nanos next_commit_ = kNoTime;
};

// The names of marks.
inline std::string source_marks(const std::string& input) { return "source:" + input + ":"; }
inline std::string binding_mark(const std::string& from, const std::string& to) {
  return "binding:" + from + " -> " + to;
}

}  // namespace weir

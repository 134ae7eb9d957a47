// Drives a sink that has a SendPolicy: sends each row while it is young enough, and reports it otherwise.
#pragma once

#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/sink_driver.hpp"
#include "runtime/endpoints/sink_queue.hpp"
#include "runtime/endpoints/sink_reporter.hpp"

namespace weir {

/// Rows are *settled* in their order: each has either arrived or been reported. The stored position has the
/// last settled row, and a *lease*: the last row that may be written before the position is stored again.
/// After a crash, the rows between the two are in doubt. The lease is renewed ahead of need, so that an order
/// does not wait for the disk.
///
/// A second thread, the attendant, stores the position. While a call to the sink blocks, it also empties the
/// channel and reports the rows that expire. Both threads hold the mutex, except in such calls and stores.
class ExpiringSinkDriver final : public SinkDriver {
 public:
  ExpiringSinkDriver(std::shared_ptr<Sink> sink, const RowLayout& layout, const SendPolicy& policy,
                     SinkReporter reporter, std::shared_ptr<Health> its_health,
                     HealthContext::RowErrorHandler on_row_errors);

  void resume(Resumption resumption) override;
  void open() override;
  void attach(std::shared_ptr<Channel> channel) override { queue_.attach(std::move(channel)); }
  std::optional<std::uint64_t> resumes_after() const override {
    return store_ ? std::optional(settled_) : std::nullopt;
  }
  void request_last_reports() override;
  void await_last_reports() const override { has_made_last_reports_.wait(false); }
  bool has_unwritten_rows() const override { return has_unwritten_rows_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  std::optional<Nanos> work() override;
  void on_interruption(bool was_open) override;
  void leave_channel() override;
  void attend(const std::stop_token& stop);

  /// Takes rows from the channel, reports those that cannot be sent, and frees those that are done with.
  void tend();
  bool has_room() const;
  bool is_peer_away() const;
  /// Whether the next rows are only in the journal, or come from a replay of it.
  bool is_behind() const;
  void free_settled_rows();
  /// Why the row cannot be written at the wall time `now`, if it cannot.
  std::optional<UnsentReason> reason_against(const InputRow& entry, std::uint64_t number, Nanos now) const;
  /// Reports the next rows for as long as they cannot be written. `forced` is the reason for any other row up
  /// to the number `forced_until`.
  void report_unsent(std::optional<UnsentReason> forced = {}, std::uint64_t forced_until = 0);
  /// Settles the rows after `settled_`.
  void report(std::span<const InputRow> rows, SinkReport outcome);
  void report_gap();

  template <class Call>
  void call_sink(Lock& lock, const Call& call);
  std::optional<Nanos> connect(Lock& lock);
  /// Returns false if no row can be written now.
  bool write_next(Lock& lock);
  std::optional<Nanos> poll(Lock& lock);
  std::optional<SendProgress> take_progress();
  /// Puts the rows that are on their way in doubt.
  void end_connection();
  /// Returns what `work` should in order to wait that long.
  std::optional<Nanos> wait_for(Nanos length) const;
  void store(Lock& lock);

  /// Decides how far a stop has got. `is_ending` says whether the last reports were requested before `tend`.
  void follow_stop(bool is_ending);
  void give_up(Lock& lock);
  std::optional<Nanos> await_end(Lock& lock);
  void end_reports();
  std::optional<Nanos> finish(Lock& lock);

  std::shared_ptr<Sink> sink_;
  RowBatch rows_;
  SendPolicy policy_;
  SinkReporter reporter_;
  /// Both are empty without a journal.
  std::function<void(const SinkPosition&)> store_;
  std::function<std::shared_ptr<Channel>(std::uint64_t)> reopen_;
  /// The run of the journal, and the one that the sink is told, which is this sink's alone.
  std::uint64_t journal_run_ = 0;
  std::uint64_t run_ = 0;

  /// Taken before `mutex_`, by the thread that stores the position.
  std::mutex store_mutex_;
  std::mutex mutex_;
  SinkQueue queue_;
  bool is_channel_empty_ = false;
  bool is_connected_ = false;
  /// The batch that the current call to the sink reads, if any.
  const Batch* in_use_ = nullptr;

  // Row numbers.
  /// The rows after this one, up to `settled_`, have arrived, but are kept in case the connection breaks.
  std::uint64_t certain_ = 0;
  std::uint64_t next_certain_ = 0;
  std::uint64_t settled_ = 0;
  /// The rows after `settled_`, up to this one, are on their way.
  std::uint64_t begun_ = 0;
  /// The rows up to this one may have arrived through an earlier connection, which ended for `doubt_`.
  std::uint64_t doubted_ = 0;
  UnsentReason doubt_ = UnsentReason::Restarted;
  /// The last row that waits for a new lease, and what that was at the last store.
  std::uint64_t wanted_ = 0;
  std::uint64_t wanted_at_store_ = 0;
  std::uint64_t stored_rows_ = 0;
  std::uint64_t lease_ = 0;
  /// The first and the last row of each report that the journal may not have yet.
  std::deque<std::pair<std::uint64_t, std::uint64_t>> uncommitted_reports_;

  /// The reported rows that no gap has counted yet, and the latest of their reports.
  std::uint64_t missed_ = 0;
  SinkReport missed_report_;

  // Steady times.
  Nanos call_began_ = kNoTime;
  Nanos failed_at_ = 0;
  Nanos next_poll_ = 0;
  Nanos next_gap_ = 0;
  Nanos next_certain_at_ = 0;
  /// A few seconds after the stop, and after the request for the last reports.
  Nanos grace_until_ = kEndOfTime;
  Nanos report_until_ = kEndOfTime;

  /// A driver that has given up sends no more, and only waits for the end of its channel.
  enum class Phase { Sending, GivingUp, GivenUp, Ended };
  Phase phase_ = Phase::Sending;
  bool has_unwritten_rows_ = false;
  std::atomic<bool> wants_last_reports_ = false;
  std::atomic<bool> has_made_last_reports_ = false;
  std::exception_ptr attendant_failure_;
  std::jthread attendant_;
};

}  // namespace weir

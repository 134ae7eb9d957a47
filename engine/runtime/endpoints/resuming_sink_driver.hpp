// Drives a sink that gets every row, and resumes from where its destination or its last commit stands.
#pragma once

#include "runtime/background_job.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/sink_driver.hpp"
#include "runtime/endpoints/sink_queue.hpp"

namespace weir {

class ResumingSinkDriver final : public SinkDriver {
 public:
  /// With `has_backlog`, as for a binding, the sink does not hold its project back while it is down. Rows
  /// beyond kMaxBacklogBytes then come from the journal later, or are a gap.
  ResumingSinkDriver(std::shared_ptr<Sink> sink, const RowLayout& layout, bool has_backlog,
                     std::shared_ptr<Health> its_health, HealthContext::RowErrorHandler on_row_errors);

  void resume(Resumption resumption) override;
  void open() override { on_open(sink_->open(context(), SinkPosition(position_))); }
  void attach(std::shared_ptr<Channel> channel) override { queue_.attach(std::move(channel)); }
  std::optional<std::uint64_t> resumes_after() const override {
    return store_ && !is_table_ ? std::optional(written_) : std::nullopt;
  }
  bool has_unwritten_rows() const override { return has_unwritten_rows_; }

 private:
  std::optional<Nanos> work() override;
  void on_interruption(bool was_open) override;
  void leave_channel() override;

  /// Takes one batch or control message from the channel. Returns false if there is none.
  bool receive();
  /// Empties the channel into the backlog, so that the project is not held back.
  void receive_into_backlog();

  std::optional<Nanos> connect();
  void on_open(std::optional<std::uint64_t> rows_there);
  void write_first_pending();
  /// Counts any rows up to this one that the sink has not had as a gap.
  void skip_to(std::uint64_t row);
  std::optional<Nanos> idle();
  void commit();
  void store(std::uint64_t rows, std::string_view offset);
  std::optional<Nanos> give_up();
  std::optional<Nanos> finish();

  std::shared_ptr<Sink> sink_;
  RowBatch rows_;
  bool is_live_;
  bool has_backlog_;
  bool is_table_ = false;
  std::function<void(const SinkPosition&)> store_;
  std::function<std::shared_ptr<Channel>(std::uint64_t)> reopen_;
  /// Whether the journal can give the sink what it misses.
  bool can_resend_ = false;

  SinkQueue queue_;
  Nanos passed_watermark_ = kNoTime;

  /// As of the last commit.
  SinkPosition position_;
  /// The number of the last row that the sink has.
  std::uint64_t written_ = 0;
  bool is_stored_ = false;
  bool is_commit_due_ = false;
  /// Steady times.
  Nanos next_commit_ = 0;
  Nanos next_poll_ = 0;

  bool has_given_up_ = false;
  bool has_unwritten_rows_ = false;
  /// The count of gaps when the stop was requested.
  std::atomic<std::uint64_t> gaps_before_stop_ = UINT64_MAX;
  std::stop_callback<std::function<void()>> on_stop_;
  /// Opens a sink with a backlog, whose channel must be emptied meanwhile.
  BackgroundJob<std::optional<std::uint64_t>> opening_;
};

}  // namespace weir

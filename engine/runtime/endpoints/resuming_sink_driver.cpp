#include "runtime/endpoints/resuming_sink_driver.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {

namespace {

constexpr Nanos kLiveCommitPeriod = kSecond;
// A sink that holds its project back is tried more often than others.
constexpr Nanos kMaxPauseWhileHolding = 500 * kMillisecond;

}  // namespace

ResumingSinkDriver::ResumingSinkDriver(std::shared_ptr<Sink> sink, const RowLayout& layout, bool has_backlog,
                                       std::shared_ptr<Health> its_health,
                                       HealthContext::RowErrorHandler on_row_errors)
    : SinkDriver(sink, std::move(its_health),
                 Backoff(has_backlog ? Backoff::kMaxPause : kMaxPauseWhileHolding)),
      sink_(std::move(sink)),
      rows_(BatchState::handle(layout)),
      is_live_(sink_->is_live()),
      has_backlog_(has_backlog),
      queue_(layout),
      on_stop_(context().stop_token(), [this] { gaps_before_stop_ = health().status().gaps; }) {
  context().on_row_errors = std::move(on_row_errors);
  context().on_position = std::bind_front(&ResumingSinkDriver::store, this);
}

void ResumingSinkDriver::resume(Resumption resumption) {
  position_ = std::move(resumption.position);
  store_ = std::move(resumption.store);
  reopen_ = std::move(resumption.reopen);
  is_table_ = resumption.is_table;
  can_resend_ = reopen_ != nullptr;
  written_ = store_ ? position_.rows : position_.max_rows;
  queue_.start_after(written_);
  // A peer may stay away past the next crash, and must then still get the rows from here on.
  if (store_ && is_remote(*sink_) && position_.offset.empty()) store_(position_);
}

std::optional<Nanos> ResumingSinkDriver::work() {
  if (has_given_up_) return give_up();
  if (!is_open()) return connect();
  if (queue_.empty()) {
    if (!receive()) return queue_.end_reason() == EndReason::None ? idle() : finish();
    if (queue_.empty()) skip_to(queue_.received());
  }
  if (!queue_.empty()) write_first_pending();
  if (is_commit_due_ || (is_live_ && written_ != position_.rows && steady_time() >= next_commit_)) commit();
  return std::nullopt;
}

bool ResumingSinkDriver::receive() {
  const bool has_received = queue_.receive();
  is_commit_due_ |= queue_.take_checkpoint();
  position_.max_rows = std::max(position_.max_rows, queue_.received());
  return has_received;
}

void ResumingSinkDriver::receive_into_backlog() {
  while (queue_.receive_copy()) {
    position_.max_rows = std::max(position_.max_rows, queue_.received());
    if (queue_.bytes() > kMaxBacklogBytes && !can_resend_ && queue_.front().first <= written_ + 1)
      health().log(Log::Level::Warning,
                   fmt::format("over {} waits for a connection, so the oldest rows are dropped",
                               size_text(kMaxBacklogBytes)));
    while (queue_.bytes() > kMaxBacklogBytes) queue_.pop();
  }
}

std::optional<Nanos> ResumingSinkDriver::connect() {
  while (!has_backlog_ && queue_.empty() && receive()) {
  }
  if (has_backlog_) receive_into_backlog();
  if (opening_.is_running()) return kEndOfTime;
  if (opening_.is_started()) {
    on_open(opening_.take_result());
    return std::nullopt;
  }

  // A sink that is stopping gets one more attempt, and only if it has rows to write.
  const bool has_all_rows = written_ >= queue_.received() && queue_.empty();
  if (has_all_rows && queue_.end_reason() != EndReason::None) return finish();
  if (has_all_rows && is_stopping()) return kEndOfTime;
  if (const std::optional<Nanos> until = is_stopping() ? std::nullopt : next_attempt()) return until;
  has_backlog_
      ? opening_.start([this, position = position_] { return sink_->open(context(), position); }, waker())
      : open();
  return std::nullopt;
}

void ResumingSinkDriver::on_open(std::optional<std::uint64_t> rows_there) {
  record_open();
  can_resend_ = reopen_ && rows_there;
  written_ = rows_there.value_or(written_);
  const std::uint64_t rows_before = queue_.empty() ? queue_.received() : queue_.front().first - 1;
  if (queue_.channel() == nullptr) {
    if (store_) queue_.start_after(written_);
  } else if (written_ < rows_before && can_resend_) {
    // A project that is stopping may end before a new channel has caught up.
    has_given_up_ = is_stopping();
    if (has_given_up_) return;
    queue_.clear();
    queue_.attach(reopen_(written_));
    queue_.start_after(written_);
  }
  passed_watermark_ = kNoTime;
  if (!is_table_) commit();
}

void ResumingSinkDriver::skip_to(std::uint64_t row) {
  if (row <= written_) return;
  const std::uint64_t missed = row - std::exchange(written_, row);
  health().report_gap(missed, fmt::format("{} could not be sent", counted(missed, "row")));
  is_commit_due_ = !is_table_;
}

void ResumingSinkDriver::write_first_pending() {
  const auto& [batch, first, is_borrowed] = queue_.front();
  skip_to(first - 1);
  if (const std::uint64_t last = first + batch->rows() - 1; last > written_) {
    const Health::Call call(health());
    sink_->write(point(rows_, *batch).slice(written_ + 1 - first, last - written_), written_ + 1);
    record_rows(last - std::exchange(written_, last));
  }
  queue_.pop();
}

std::optional<Nanos> ResumingSinkDriver::idle() {
  skip_to(queue_.received());
  if (!is_live_) return kEndOfTime;
  const Nanos now = steady_time();
  if (queue_.watermark() > passed_watermark_ || now >= next_poll_) {
    const Health::Call call(health());
    if (queue_.watermark() > passed_watermark_) sink_->advance(Timestamp(Interval(queue_.watermark())));
    passed_watermark_ = queue_.watermark();
    if (now >= next_poll_) {
      next_poll_ = now + kSinkPollPeriod;
      sink_->poll();
    }
  }
  if (written_ != position_.rows && now >= next_commit_) commit();
  return wall_time() + (next_poll_ - now);
}

void ResumingSinkDriver::commit() {
  std::string offset;
  try {
    const Health::Call call(health());
    offset = sink_->commit();
  } catch (const Unavailable&) {
    // The abort that follows may undo all the rows since the last commit.
    written_ = std::min(written_, position_.rows);
    throw;
  }
  is_commit_due_ = false;
  next_commit_ = steady_time() + kLiveCommitPeriod;
  store(written_, offset);
}

void ResumingSinkDriver::store(std::uint64_t rows, std::string_view offset) {
  if (std::exchange(is_stored_, true) && position_.rows == rows && position_.offset == offset) return;
  position_.rows = rows;
  position_.offset = offset;
  position_.replaced_offset.clear();
  position_.has_lost_rows = false;
  if (store_) store_(position_);
}

void ResumingSinkDriver::on_interruption(bool /*was_open*/) {
  has_given_up_ = is_stopping() && (written_ < queue_.received() || !queue_.empty());
}

// Rows that the journal keeps are left there. Others are taken from the channel, to be counted.
std::optional<Nanos> ResumingSinkDriver::give_up() {
  do {
    queue_.clear();
  } while (!can_resend_ && receive());
  if (!can_resend_ && queue_.end_reason() == EndReason::None) return kEndOfTime;
  queue_.channel()->abandon();
  return finish();
}

std::optional<Nanos> ResumingSinkDriver::finish() {
  has_unwritten_rows_ = queue_.end_reason() == EndReason::Failed;
  if (is_table_ && has_unwritten_rows_)
    throw Error(fmt::format("{} is left as it was, as its project has failed", sink_->name()));
  if (!can_resend_) skip_to(queue_.received());
  if (is_open()) {
    commit();
    sink_->close();
  }
  if (can_resend_ && written_ < position_.max_rows) {
    has_unwritten_rows_ = true;
    health().log(Log::Level::Warning, "some rows could not be sent; the next start sends them");
  }
  has_unwritten_rows_ |= health().status().gaps > gaps_before_stop_;
  return end();
}

void ResumingSinkDriver::leave_channel() {
  has_unwritten_rows_ = true;
  queue_.channel()->abandon();
}

}  // namespace weir

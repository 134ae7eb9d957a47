#include "runtime/endpoints/expiring_sink_driver.hpp"

#include <fmt/core.h>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "runtime/thread.hpp"

namespace weir {

namespace {

// With a journal, only the oldest of the waiting rows are in memory too.
constexpr std::size_t kMaxCachedBytes = std::size_t{4} << 20U;
// A peer that takes rows holds its project back once this many wait.
constexpr std::uint64_t kMaxRowsBehindLivePeer = 4096;
// A peer counts as away once a call to it has lasted this long.
constexpr Nanos kMaxCallOfLivePeer = kSecond;
// A row that is written just before it expires still has this long to arrive.
constexpr Nanos kMinTimeToArrive = kSecond;
// A row that has arrived stays in doubt, should its connection break, for one to two of these periods.
constexpr Nanos kDoubtPeriod = 5 * kSecond;
constexpr Nanos kMaxPauseWhileRowsAge = 500 * kMillisecond;
constexpr Nanos kPollPeriodWhileBlocked = kMillisecond;
constexpr Nanos kStopGrace = 3 * kSecond;
constexpr std::uint64_t kMinLeaseRows = 64;

std::string encoded_lease(std::uint64_t run, std::uint64_t lease) {
  std::string offset;
  BinaryWriter out(offset);
  out.number(run);
  out.number(lease);
  return offset;
}

std::span<const InputRow> entries_after(const SinkQueue::Rows& rows, std::uint64_t after) {
  return std::span(rows.batch->entries()).subspan(after + 1 - rows.first);
}

}  // namespace

ExpiringSinkDriver::ExpiringSinkDriver(std::shared_ptr<Sink> sink, const RowLayout& layout,
                                       const SendPolicy& policy, SinkReporter reporter,
                                       std::shared_ptr<Health> its_health,
                                       HealthContext::RowErrorHandler on_row_errors)
    : SinkDriver(sink, std::move(its_health), Backoff()),
      sink_(std::move(sink)),
      rows_(BatchState::handle(layout)),
      policy_(policy),
      reporter_(std::move(reporter)),
      queue_(layout) {
  context().on_row_errors = std::move(on_row_errors);
}

void ExpiringSinkDriver::resume(Resumption resumption) {
  const SinkPosition& position = resumption.position;
  journal_run_ = position.run;
  run_ = random_id();
  settled_ = position.rows;
  // A table is sent whole at each stop, so there is nothing to resume.
  if (resumption.reopen) {
    store_ = std::move(resumption.store);
    reopen_ = std::move(resumption.reopen);
    const std::string& offset = position.replaced_offset.empty() ? position.offset : position.replaced_offset;
    if (!offset.empty() && !position.has_lost_rows) {
      BinaryReader in(offset);
      run_ = in.number();
      doubted_ = std::min(in.number(), position.max_rows);
      if (const auto mark = resumption.marks->find(SinkReporter::mark_of(run_));
          mark != resumption.marks->end())
        settled_ = std::max(settled_, mark->second.rows);
    }
    store_({.run = journal_run_, .rows = settled_, .offset = encoded_lease(run_, doubted_)});
  }
  certain_ = begun_ = wanted_at_store_ = stored_rows_ = settled_;
  lease_ = doubted_;
  queue_.start_after(settled_);
}

std::optional<Nanos> ExpiringSinkDriver::work() {
  Lock lock(mutex_);
  if (attendant_failure_) std::rethrow_exception(attendant_failure_);
  if (!attendant_.joinable())
    attendant_ = start_thread([this](const std::stop_token& stop) { attend(stop); });
  if (is_stopping()) grace_until_ = std::min(grace_until_, steady_time() + kStopGrace);
  if (phase_ == Phase::Sending) {
    const bool is_ending = wants_last_reports_;
    tend();
    if (begun_ >= queue_.received() && queue_.end_reason() != EndReason::None) return finish(lock);
    follow_stop(is_ending);
  }
  if (phase_ == Phase::GivingUp) give_up(lock);
  if (phase_ == Phase::GivenUp) return await_end(lock);
  if (queue_.channel() == nullptr && begun_ >= queue_.received()) queue_.attach(reopen_(queue_.received()));
  if (!is_connected_) return connect(lock);
  return write_next(lock) ? std::nullopt : poll(lock);
}

void ExpiringSinkDriver::attend(const std::stop_token& stop) try {
  name_this_thread("connector");
  while (true) {
    pause_for(kSinkPollPeriod, stop);
    Lock lock(mutex_);
    if (stop.stop_requested() || phase_ == Phase::Ended) return;
    if (call_began_ != kNoTime) {
      tend();
      waker()->wake();
    }
    store(lock);
  }
} catch (...) {
  const Lock lock(mutex_);
  attendant_failure_ = std::current_exception();
  waker()->wake();
}

void ExpiringSinkDriver::tend() {
  free_settled_rows();
  for (is_channel_empty_ = false; !is_channel_empty_ && has_room();)
    is_channel_empty_ = !queue_.receive_copy(in_use_);
  report_unsent();
  free_settled_rows();
  if (!has_room() && is_peer_away()) {
    // The later rows wait in the journal. A replay of it can wait too, as it holds nothing back.
    if (reopen_ && !is_behind()) queue_.attach(nullptr);
    if (!reopen_ && !is_connected_) {
      report_unsent(UnsentReason::Overflow, queue_.front().last());
      free_settled_rows();
    }
  }
  if (missed_ != 0 && steady_time() >= next_gap_) report_gap();
}

bool ExpiringSinkDriver::has_room() const {
  if (begun_ >= queue_.received()) return true;
  return queue_.bytes() < (reopen_ ? kMaxCachedBytes : kMaxBacklogBytes) &&
         (queue_.received() - begun_ < kMaxRowsBehindLivePeer || is_peer_away());
}

bool ExpiringSinkDriver::is_peer_away() const {
  return !is_connected_ || (call_began_ != kNoTime && steady_time() - call_began_ >= kMaxCallOfLivePeer);
}

bool ExpiringSinkDriver::is_behind() const {
  return queue_.channel() == nullptr || !queue_.channel()->is_attached_to_project();
}

void ExpiringSinkDriver::free_settled_rows() {
  if (const Nanos now = coarse_steady_time(); now >= next_certain_at_) {
    certain_ = std::max(certain_, std::exchange(next_certain_, settled_));
    next_certain_at_ = now + kDoubtPeriod;
  }
  while (!queue_.empty() &&
         queue_.front().last() <= (queue_.bytes() > kMaxCachedBytes / 2 ? settled_ : certain_)) {
    certain_ = std::max(certain_, queue_.front().last());
    queue_.pop();
  }
}

std::optional<UnsentReason> ExpiringSinkDriver::reason_against(const InputRow& entry, std::uint64_t number,
                                                               Nanos now) const {
  if (number <= doubted_ && !policy_.is_idempotent) return doubt_;
  // A row from the future is of unknown age too: the machine's clock has been set back.
  if (policy_.max_age && (entry.time == kNoTime || std::abs(now - entry.time) > policy_.max_age->count()))
    return UnsentReason::Expired;
  return std::nullopt;
}

void ExpiringSinkDriver::report_unsent(std::optional<UnsentReason> forced, std::uint64_t forced_until) {
  while (begun_ == settled_ && settled_ < queue_.received()) {
    const SinkQueue::Rows* rows = queue_.rows_after(settled_);
    if (const std::uint64_t before = rows != nullptr ? rows->first - 1 : queue_.received();
        before > settled_) {
      health().report_gap(before - settled_,
                          fmt::format("the journal no longer has {}", counted(before - settled_, "row")));
      certain_ = settled_ = begun_ = before;
      continue;
    }
    const std::span entries = entries_after(*rows, settled_);
    const auto outcome_of = [&, now = wall_time()](std::size_t index) {
      const std::uint64_t number = settled_ + 1 + index;
      const std::optional<UnsentReason> reason = reason_against(entries[index], number, now);
      return std::pair(reason || number > forced_until ? reason : forced, number <= doubted_);
    };
    const auto outcome = outcome_of(0);
    if (!outcome.first) return;
    std::size_t count = 1;
    while (count < entries.size() && outcome_of(count) == outcome) ++count;
    report(entries.first(count), {outcome.first, outcome.second});
  }
}

void ExpiringSinkDriver::report(std::span<const InputRow> rows, SinkReport outcome) {
  if (outcome.reason) {
    missed_ += rows.size();
    missed_report_ = outcome;
    has_unwritten_rows_ |= is_stopping() && !outcome.reply;
  }
  if (store_) uncommitted_reports_.emplace_back(settled_ + 1, settled_ + rows.size());
  reporter_.post(run_, settled_ + 1, rows, std::move(outcome));
  certain_ = begun_ = settled_ += rows.size();
}

// Rows expire one by one, and share a gap so that they do not flood the log and CONNECTIONS.
void ExpiringSinkDriver::report_gap() {
  health().report_gap(missed_, fmt::format("{} {}", counted(missed_, "row"), missed_report_.text(missed_)));
  missed_ = 0;
  next_gap_ = steady_time() + kSecond;
}

template <class Call>
void ExpiringSinkDriver::call_sink(Lock& lock, const Call& call) {
  call_began_ = steady_time();
  lock.unlock();
  std::exception_ptr failure;
  try {
    call();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  call_began_ = kNoTime;
  in_use_ = nullptr;
  if (failure) std::rethrow_exception(failure);
}

void ExpiringSinkDriver::open() {
  Lock lock(mutex_);
  const SinkPosition position{
      .run = run_, .has_journal = store_ != nullptr, .rows = settled_, .max_rows = queue_.received()};
  call_sink(lock, [&] { sink_->open(context(), position); });
  is_connected_ = true;
  record_open();
}

// A sink that is stopping gets one more attempt, and only if it has rows to write.
std::optional<Nanos> ExpiringSinkDriver::connect(Lock& lock) {
  const bool has_rows = settled_ < queue_.received();
  if (is_stopping() && !has_rows) return wait_for(kSinkPollPeriod);
  if (const std::optional<Nanos> until = is_stopping() ? std::nullopt : next_attempt()) {
    Nanos left = *until - wall_time();
    if (has_rows && policy_.max_age)
      left = std::min(left, failed_at_ + kMaxPauseWhileRowsAge - steady_time());
    if (left > 0) return wait_for(std::min(left, kSinkPollPeriod));
  }
  lock.unlock();
  open();
  return std::nullopt;
}

bool ExpiringSinkDriver::write_next(Lock& lock) {
  const SinkQueue::Rows* rows = queue_.rows_after(begun_);
  if (rows == nullptr || rows->first > begun_ + 1) return false;
  const std::uint64_t first = begun_ + 1;
  const std::span entries = entries_after(*rows, begun_);
  const std::size_t max_count = policy_.has_replies ? 1 : entries.size();
  const Nanos now = wall_time();
  std::size_t count = 0;
  while (count < max_count && !reason_against(entries[count], first + count, now)) ++count;
  if (count == 0) return false;
  wanted_ = begun_ + count;
  if (store_ && wanted_ > lease_) {
    store(lock);
    return true;
  }

  begun_ = wanted_;
  in_use_ = rows->batch.get();
  const RowBatch slice = point(rows_, *rows->batch).slice(first - rows->first, count);
  if (policy_.max_age)
    context().deadline = Timestamp(
        Interval(std::max(shifted(entries.front().time, policy_.max_age->count()), now + kMinTimeToArrive)));
  call_sink(lock, [&] {
    const Health::Call call(health());
    sink_->write(slice, first);
  });
  record_rows(count);

  std::optional<SendProgress> progress = sink_->send_progress();
  if (progress && progress->reply && (progress->reply->is_refusal || reporter_.wants_replies())) {
    const auto reason = progress->reply->is_refusal ? std::optional(UnsentReason::Refused) : std::nullopt;
    report(entries.first(1), {reason, first <= doubted_, std::move(progress->reply)});
  }
  settled_ = progress ? std::clamp(progress->arrived, settled_, begun_) : begun_;
  return true;
}

std::optional<Nanos> ExpiringSinkDriver::poll(Lock& lock) {
  // A row that has expired can be reported only once the rows before it have arrived.
  const bool is_blocked = begun_ < queue_.received();
  if (!is_blocked && steady_time() < next_poll_) return wait_for(next_poll_ - steady_time());
  call_sink(lock, [this] {
    const Health::Call call(health());
    sink_->poll();
  });
  take_progress();
  next_poll_ = steady_time() + kSinkPollPeriod;
  return wait_for(is_blocked ? kPollPeriodWhileBlocked : kSinkPollPeriod);
}

std::optional<SendProgress> ExpiringSinkDriver::take_progress() {
  std::optional<SendProgress> progress = sink_->send_progress();
  if (progress) settled_ = std::clamp(progress->arrived, settled_, begun_);
  return progress;
}

void ExpiringSinkDriver::end_connection() {
  if (begun_ > std::max(settled_, doubted_)) {
    doubted_ = begun_;
    doubt_ = UnsentReason::Disconnected;
  }
  certain_ = next_certain_ = begun_ = wanted_ = settled_;
  is_connected_ = false;
}

void ExpiringSinkDriver::on_interruption(bool /*was_open*/) {
  const Lock lock(mutex_);
  failed_at_ = steady_time();
  if (is_connected_) {
    const std::optional<SendProgress> progress = take_progress();
    if (progress) begun_ = std::clamp(progress->begun, settled_, begun_);
    if (!progress || !progress->is_certain) settled_ = certain_;
    end_connection();
  }
  if (is_stopping() && settled_ < queue_.received()) phase_ = Phase::GivingUp;
}

std::optional<Nanos> ExpiringSinkDriver::wait_for(Nanos length) const {
  return !is_channel_empty_ && has_room() ? std::nullopt : std::optional(wall_time() + length);
}

void ExpiringSinkDriver::store(Lock& lock) {
  if (!store_) return;
  lock.unlock();
  const std::scoped_lock storing(store_mutex_);
  lock.lock();
  while (!uncommitted_reports_.empty() && uncommitted_reports_.front().second <= reporter_.committed())
    uncommitted_reports_.pop_front();
  const std::uint64_t rows = uncommitted_reports_.empty() ? settled_ : uncommitted_reports_.front().first - 1;
  // The lease grows with the rate of rows, so that it seldom runs out between two stores.
  const std::uint64_t wanted = std::max(wanted_, begun_);
  const std::uint64_t recent = wanted - std::min(wanted, std::exchange(wanted_at_store_, wanted));
  const std::uint64_t lease =
      std::max(doubted_, is_connected_ ? wanted + std::max(kMinLeaseRows, 2 * recent) : begun_);
  if (rows == stored_rows_ && lease == lease_) return;
  lease_ = std::min(lease_, lease);
  lock.unlock();
  store_({.run = journal_run_, .rows = rows, .offset = encoded_lease(run_, lease)});
  lock.lock();
  stored_rows_ = rows;
  lease_ = lease;
}

void ExpiringSinkDriver::request_last_reports() {
  wants_last_reports_ = true;
  waker()->wake();
}

// Rows that the journal keeps are left there once time is up. Others are sent for as long as the peer takes
// them, as are those that a project makes as it ends.
void ExpiringSinkDriver::follow_stop(bool is_ending) {
  if (!is_stopping()) return;
  const Nanos now = steady_time();
  if (is_ending) report_until_ = std::min(report_until_, now + kStopGrace);
  const bool has_written_all = is_ending && is_channel_empty_ && begun_ >= queue_.received() && !is_behind();
  if (!has_written_all && now < report_until_ && (now < grace_until_ || !is_behind())) return;
  if (store_) {
    phase_ = Phase::GivingUp;
  } else {
    end_reports();
  }
}

void ExpiringSinkDriver::give_up(Lock& lock) {
  if (is_connected_) {
    call_sink(lock, [this] { sink_->close(); });
    take_progress();
    end_connection();
  }
  report_unsent(UnsentReason::Stopped, store_ ? 0 : queue_.received());
  phase_ = Phase::GivenUp;
  if (store_) end_reports();
}

// Without a journal, the rows that still come are reported. That has a limit, as each may lead to another.
std::optional<Nanos> ExpiringSinkDriver::await_end(Lock& lock) {
  if (!has_made_last_reports_) {
    const bool is_last = wants_last_reports_ || steady_time() >= grace_until_;
    const std::uint64_t waiting = queue_.channel()->sent() - queue_.channel()->released();
    for (std::uint64_t taken = 0; taken <= waiting && queue_.receive_copy(); ++taken) {
    }
    report_unsent(UnsentReason::Stopped, queue_.received());
    queue_.clear();
    if (!is_last && queue_.end_reason() == EndReason::None) return kEndOfTime;
    end_reports();
  }
  do {
    queue_.clear();
  } while (!is_behind() && queue_.receive());
  return is_behind() || queue_.end_reason() != EndReason::None ? finish(lock) : kEndOfTime;
}

void ExpiringSinkDriver::end_reports() {
  has_made_last_reports_ = true;
  has_made_last_reports_.notify_all();
}

std::optional<Nanos> ExpiringSinkDriver::finish(Lock& lock) {
  if (phase_ != Phase::GivenUp) give_up(lock);
  end_reports();
  const std::uint64_t left = queue_.received() - std::min(queue_.received(), settled_);
  if (store_ && (left != 0 || is_behind())) {
    health().log(Log::Level::Warning,
                 "some rows wait in the journal; the next start sends those that are young enough");
  } else if (left != 0) {
    missed_ += left;
    missed_report_ = {UnsentReason::Stopped};
  }
  has_unwritten_rows_ |= left != 0 || is_behind() || queue_.end_reason() == EndReason::Failed;
  if (missed_ != 0) report_gap();
  queue_.attach(nullptr);
  store(lock);
  phase_ = Phase::Ended;
  return end();
}

void ExpiringSinkDriver::leave_channel() {
  const Lock lock(mutex_);
  has_unwritten_rows_ = true;
  phase_ = Phase::Ended;
  queue_.clear();
  queue_.attach(nullptr);
  end_reports();
}

}  // namespace weir

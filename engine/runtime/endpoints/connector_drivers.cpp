#include "runtime/endpoints/connector_drivers.hpp"

#include <algorithm>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "runtime/thread.hpp"

namespace weir {
namespace {

// A step may block on a pipe, so up to this many drivers have a thread each, whatever the number of cores.
constexpr std::size_t kMaxDriverThreads = 64;

}  // namespace

// Asio's own thread_pool never returns from its constructor if one of its threads cannot be started.
struct DriverPool::Pool {
  boost::asio::io_context steps;
  std::vector<std::jthread> threads;
  /// Declared last, so that it is destroyed first, and lets the threads end before they are joined.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> stays_open{steps.get_executor()};
};

DriverPool::DriverPool(std::size_t drivers) : pool_(std::make_unique<Pool>()) {
  pool_->threads.reserve(kMaxDriverThreads);
  while (pool_->threads.size() < std::min(drivers, kMaxDriverThreads))
    pool_->threads.push_back(start_thread([&steps = pool_->steps] { steps.run(); }));
}

DriverPool::~DriverPool() = default;

void DriverPool::post(std::function<void()> step) { boost::asio::post(pool_->steps, std::move(step)); }

bool DriverPool::run_step() { return pool_->steps.poll_one() != 0; }

void DriverPool::join() {
  pool_->stays_open.reset();
  pool_->threads.clear();
}

void ConnectorDriver::wake() {
  if (pending_wakes_++ == 0) threads_.post([this] { run(); });
}

void ConnectorDriver::run() {
  const std::uint64_t wakes = pending_wakes_;
  if (try_step() || pending_wakes_.fetch_sub(wakes) != wakes) threads_.post([this] { run(); });
}

bool ConnectorDriver::try_step() {
  if (has_ended_) return false;
  std::exception_ptr failure;
  try {
    if (const Step done = step(); done != Step::Ended) return done == Step::Worked;
  } catch (...) {
    failure = std::current_exception();
    close_after_failure();
  }
  has_ended_ = true;
  on_end_(failure);
  return false;
}

void SinkDriver::close_after_failure() {
  channel().abandon();
  sink_.discard();
}

void SourceDriver::stop() {
  is_stopped_ = true;
  wake();
}

ConnectorDriver::Step SourceDriver::step() {
  if (is_stopped_ || channel().is_abandoned()) {
    channel().close(EndReason::Interrupted);
    return Step::Ended;
  }
  if (channel().is_full()) return Step::Waits;
  const bool has_more = source_.read(channel().filling());
  send();
  if (has_more) return Step::Worked;
  channel().close(EndReason::Complete);
  return Step::Ended;
}

void SourceDriver::close_after_failure() {
  send();
  channel().close(EndReason::Interrupted);
}

void SourceDriver::send() {
  count(channel().filling());
  done_ = source_.progress().done;
  channel().send_watermark(source_.watermark());
}

ConnectorDriver::Step SinkDriver::step() {
  Channel::Poll poll = channel().receive();
  if (poll.batch) {
    if (const ControlMessage* control_message = poll.batch->control_message()) {
      sink_.on_control_message(*control_message);
    } else {
      sink_.write(*poll.batch);
      count(*poll.batch);
    }
    channel().release(std::move(poll.batch));
    return Step::Worked;
  }
  if (poll.end_reason == EndReason::None) return Step::Waits;
  was_aborted_ = poll.end_reason == EndReason::Failed;
  was_aborted_ ? sink_.abort() : sink_.close();
  return Step::Ended;
}

}  // namespace weir

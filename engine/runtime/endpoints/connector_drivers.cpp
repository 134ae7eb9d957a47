#include "runtime/endpoints/connector_drivers.hpp"

#include <algorithm>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "runtime/thread.hpp"

namespace weir {
namespace {

// A step may block on a pipe, so up to this many pumps have a thread each, whatever the number of cores.
constexpr std::size_t kMostThreads = 64;

}  // namespace

// Asio's own thread_pool never returns from its constructor if one of its threads cannot be started.
struct PumpThreads::Pool {
  boost::asio::io_context steps;
  std::vector<std::jthread> threads;
  /// Last, so that it lets the threads end before they are joined.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> stays_open{steps.get_executor()};
};

PumpThreads::PumpThreads(std::size_t pumps) : pool_(std::make_unique<Pool>()) {
  pool_->threads.reserve(kMostThreads);
  while (pool_->threads.size() < std::min(pumps, kMostThreads))
    pool_->threads.push_back(start_thread([&steps = pool_->steps] { steps.run(); }));
}

PumpThreads::~PumpThreads() = default;

void PumpThreads::post(std::function<void()> step) { boost::asio::post(pool_->steps, std::move(step)); }

bool PumpThreads::run_step() { return pool_->steps.poll_one() != 0; }

void PumpThreads::join() {
  pool_->stays_open.reset();
  pool_->threads.clear();
}

void Pump::ring() {
  if (unanswered_rings_++ == 0) threads_.post([this] { run(); });
}

void Pump::run() {
  const std::uint64_t rings = unanswered_rings_;
  if (try_step() || unanswered_rings_.fetch_sub(rings) != rings) threads_.post([this] { run(); });
}

bool Pump::try_step() {
  if (has_ended_) return false;
  std::exception_ptr failure;
  try {
    if (const Step done = step(); done != Step::Ended) return done == Step::Worked;
  } catch (...) {
    failure = std::current_exception();
    give_up();
  }
  has_ended_ = true;
  on_end_(failure);
  return false;
}

void SinkPump::give_up() {
  channel().abandon();
  sink_.discard();
}

void SourcePump::stop() {
  is_stopped_ = true;
  ring();
}

Pump::Step SourcePump::step() {
  if (is_stopped_ || channel().is_abandoned()) {
    channel().close(Ending::Broken);
    return Step::Ended;
  }
  if (channel().is_full()) return Step::Waits;
  const bool has_more = source_.read(channel().filling());
  send();
  if (has_more) return Step::Worked;
  channel().close(Ending::Complete);
  return Step::Ended;
}

void SourcePump::give_up() {
  send();
  channel().close(Ending::Broken);
}

void SourcePump::send() {
  count(channel().filling());
  done_ = source_.progress().done;
  channel().promise(source_.promise());
}

Pump::Step SinkPump::step() {
  Channel::News news = channel().receive();
  if (news.batch) {
    if (const Notice* notice = news.batch->notice()) {
      sink_.hear(*notice);
    } else {
      sink_.write(*news.batch);
      count(*news.batch);
    }
    channel().release(std::move(news.batch));
    return Step::Worked;
  }
  if (news.ending == Ending::None) return Step::Waits;
  was_aborted_ = news.ending == Ending::Failed;
  was_aborted_ ? sink_.abort() : sink_.close();
  return Step::Ended;
}

}  // namespace weir

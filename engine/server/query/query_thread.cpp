#include "server/query/query_thread.hpp"

#include <fmt/core.h>
#include <poll.h>

namespace weir::server {
namespace {

// Uses poll, because a read could consume bytes of the client's next request.
bool has_hung_up(net::Socket& socket) {
  pollfd state{.fd = socket.tcp().native_handle(), .events = POLLRDHUP, .revents = 0};
  return socket.is_closed() || ::poll(&state, 1, 0) > 0;
}

}  // namespace

QueryThread::QueryThread(const Exchange& exchange, ServerContext& context) : context_(context) {
  if (context.is_stopping) throw HttpError(503, std::string(kDaemonIsStopping));
  if (const std::size_t max_queries = context.settings.max_queries; context.queries >= max_queries)
    throw HttpError(429, fmt::format("max_queries is {}, and that many are running", max_queries));
  try {
    thread_.emplace(1);
  } catch (const Error& error) {
    throw HttpError(503, error.what());
  }
  net::spawn(context.executor, watch_client(exchange.socket(), shared_));
  context.query_threads.insert(this);
  ++context.queries;
}

QueryThread::~QueryThread() {
  context_.query_threads.erase(this);
  --context_.queries;
  context_.ends.notify();
  shared_->has_ended = true;
  shared_->ended.notify();
}

Task<> QueryThread::watch_client(std::shared_ptr<net::Socket> socket, std::shared_ptr<Shared> shared) {
  constexpr std::chrono::milliseconds kInterval{100};
  while (!shared->has_ended) {
    co_await shared->ended.wait_for(kInterval);
    if (shared->has_ended || shared->is_live) co_return;
    if (has_hung_up(*socket)) co_return shared->budget.cancel("the client has closed the connection");
  }
}

Task<> QueryThread::run(std::function<void()> work) {
  const std::function<void()> within_budget = [&] {
    const Budget::Scope scope(shared_->budget);
    Budget::check();
    work();
    Budget::check();
  };
  try {
    co_await context_.run_in_pool(*thread_, within_budget);
  } catch (const Interrupted&) {
    if (context_.is_stopping) throw HttpError(503, std::string(kDaemonIsStopping));
    throw;
  }
}

void QueryThread::start(std::function<void()> work) {
  shared_->is_live = true;
  thread_->post([&budget = shared_->budget, work = std::move(work)] {
    const Budget::Scope scope(budget);
    work();
  });
}

}  // namespace weir::server

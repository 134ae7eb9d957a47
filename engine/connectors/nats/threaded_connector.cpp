#include "connectors/nats/threaded_connector.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir::nats {

ThreadedConnector::ThreadedConnector(std::string name, const ConnectorRequest& request)
    : name_(std::move(name)),
      log_prefix_(fmt::format("{} ({})", name_, request.stream_name)),
      log_(request.log),
      retrier_(log_prefix_, log_, stop_.get_token()) {}

std::jthread ThreadedConnector::start(std::function<void()> on_end) {
  return start_thread([self = shared_from_this(), on_end = std::move(on_end)] {
    name_this_thread("nats");
    try {
      self->run();
    } catch (const NatsError& error) {
      self->log_.debug(fmt::format("{}: {}", self->log_prefix_, error.what()));
    } catch (...) {
      self->log_.error(fmt::format("{}: {}", self->log_prefix_, message_of(std::current_exception())));
    }
    self->counts_.is_connected = false;
    self->on_end();
    on_end();
  });
}

void ThreadedConnector::stop() {
  stop_.request_stop();
  waker_->wake();
}

void ThreadedConnector::report_postponed(std::string_view what) {
  counts_.has_postponed_rows = true;
  log_.warning(fmt::format("{}: {}; the next start sends them", log_prefix_, what));
}

void ThreadedConnector::report_gap(std::uint64_t rows, std::string_view what) {
  ++counts_.gaps;
  counts_.missed_rows += rows;
  log_.warning(fmt::format("{}: there is a gap: {}", log_prefix_, what));
}

}  // namespace weir::nats

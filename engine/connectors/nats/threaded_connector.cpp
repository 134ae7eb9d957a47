#include "connectors/nats/threaded_connector.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir::nats {

ThreadedConnector::ThreadedConnector(std::string name, const ConnectorRequest& request)
    : name_(std::move(name)),
      subject_(fmt::format("{} ({})", name_, request.stream_name)),
      log_(request.log),
      retrier_(subject_, log_, stop_.get_token()) {}

std::jthread ThreadedConnector::start(std::function<void()> on_end) {
  return start_thread([self = shared_from_this(), on_end = std::move(on_end)] {
    name_this_thread("nats");
    try {
      self->run();
    } catch (const NatsError& error) {
      self->log_.debug(fmt::format("{}: {}", self->subject_, error.what()));
    } catch (...) {
      self->log_.error(fmt::format("{}: {}", self->subject_, message_of(std::current_exception())));
    }
    self->counts_.is_connected = false;
    self->on_end();
    on_end();
  });
}

void ThreadedConnector::stop() {
  stop_.request_stop();
  waker_->ring();
}

void ThreadedConnector::note_postponed(std::string_view what) {
  counts_.has_postponed_rows = true;
  log_.warning(fmt::format("{}: {}; the next start sends them", subject_, what));
}

void ThreadedConnector::note_gap(std::uint64_t rows, std::string_view what) {
  ++counts_.gaps;
  counts_.missed_rows += rows;
  log_.warning(fmt::format("{}: there is a gap: {}", subject_, what));
}

}  // namespace weir::nats

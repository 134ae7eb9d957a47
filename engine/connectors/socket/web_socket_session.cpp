#include "connectors/socket/web_socket_session.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "connectors/socket/blocking_connection.hpp"
#include "runtime/thread.hpp"

namespace weir::net {
namespace {

// How far the session reads ahead of its source.
constexpr std::size_t kMaxInboxBytes = std::size_t{1} << 20U;
// A peer that cannot send its replies may stop reading. The sink would then hold back the very project that
// must take those replies, so during a write the session reads further ahead.
constexpr std::size_t kMaxInboxBytesInWrite = std::size_t{64} << 20U;
constexpr Duration kAcknowledgementPoll = std::chrono::milliseconds(20);
constexpr const char* kSessionTimedOut = "it timed out";

}  // namespace

WebSocketSession::WebSocketSession(Destination destination, std::optional<KeepAlive> keep_alive)
    : destination_(std::move(destination)), keep_alive_(std::move(keep_alive)) {
  spawn(context_.get_executor(), read_all());
  thread_ = start_thread([this] {
    name_this_thread("websocket");
    context_.run();
  });
}

WebSocketSession::~WebSocketSession() { context_.stop(); }

Task<> WebSocketSession::read_all() {
  try {
    const Headers none;
    const std::shared_ptr<ByteStream> stream = co_await destination_.connect(socket_, none);
    stream_ = std::static_pointer_cast<WebSocket>(stream);
    watch_.emplace(socket_);
    record_open();
    spawn(context_.get_executor(), write_all());
    for (auto message = co_await stream_->read(); message; message = co_await stream_->read()) {
      deliver(*message);
      while (!has_room()) {
        stream_->suspend_idle_timeout();
        co_await reader_.wait();
      }
    }
    record_end(socket_->has_unsent_bytes() ? End::Broken : End::Clean, kClosedByPeer);
  } catch (const Refused& refusal) {
    record_end(End::Refused, refusal.what());
  } catch (...) {
    if (!is_closing_)
      record_end(End::Broken, watch_ && watch_->has_expired() ? SendWatch::kHasExpired
                                                              : message_of(std::current_exception()));
  }
}

Task<> WebSocketSession::write_all() {
  using Clock = std::chrono::steady_clock;
  try {
    for (Clock::time_point last_keep_alive = Clock::now(); !has_ended();) {
      const Duration left =
          keep_alive_ ? keep_alive_->period - (Clock::now() - last_keep_alive) : Duration::max();
      if (left <= Duration::zero()) {
        last_keep_alive = Clock::now();
        co_await stream_->write(keep_alive_->message);
      }
      const std::optional<std::string> message = begin_write();
      if (message) {
        co_await stream_->write(*message);
        end_write();
      } else if (left > Duration::zero()) {
        co_await writer_.wait_for(update_acknowledged() ? left : std::min(left, kAcknowledgementPoll));
      }
    }
  } catch (...) {
    // The reader comes to the same end, after the messages that the peer had sent before it.
    socket_->stop_sending();
    const Lock lock(mutex_);
    write_failure_ = message_of(std::current_exception());
    changed_.notify_all();
  }
}

// Beast aborts a pending read once its own close is done, so the end is recorded here.
Task<> WebSocketSession::send_close() {
  is_closing_ = true;
  co_await stream_->end();
  record_end(socket_->has_unsent_bytes() ? End::Broken : End::Clean, kClosedByPeer);
}

void WebSocketSession::record_open() {
  const Lock lock(mutex_);
  is_open_ = true;
  changed_.notify_all();
}

void WebSocketSession::record_end(End how, const std::string& reason) {
  update_acknowledged();
  const Lock lock(mutex_);
  set_end(how, reason);
}

void WebSocketSession::deliver(std::string_view bytes) {
  Message message{std::string(bytes), stream_->has_read_binary()};
  {
    const Lock lock(mutex_);
    if (!is_receiving_) return;
    inbox_.push_back(std::move(message));
    inbox_bytes_ += sizeof(Message) + bytes.size();
  }
  changed_.notify_all();
}

bool WebSocketSession::has_room() const {
  const Lock lock(mutex_);
  return inbox_bytes_ < (unwritten_ != 0 ? kMaxInboxBytesInWrite : kMaxInboxBytes);
}

std::optional<std::string> WebSocketSession::begin_write() {
  const Lock lock(mutex_);
  if (outbox_.empty()) return std::nullopt;
  std::string message = std::move(outbox_.front());
  outbox_.pop_front();
  watch_->begin_write(++begun_, deadline_);
  return message;
}

bool WebSocketSession::update_acknowledged() {
  if (watch_) acknowledged_ = watch_->acknowledged();
  const Lock lock(mutex_);
  return acknowledged_ == begun_;
}

void WebSocketSession::end_write() {
  watch_->end_write();
  update_acknowledged();
  const Lock lock(mutex_);
  if (unwritten_ == 0) return;
  if (--unwritten_ == 0) changed_.notify_all();
}

void WebSocketSession::set_end(End how, const std::string& reason) {
  if (end_ != End::None) return;
  end_ = how;
  end_reason_ = fmt::format("{}: {}", is_open_ ? kHasEnded : kCannotConnect, destination_.masked(reason));
  changed_.notify_all();
  post(context_.get_executor(), [this] { socket_->close(); });
}

void WebSocketSession::throw_if_ended() const {
  if (end_ == End::Refused) throw Refused(end_reason_);
  if (end_ != End::None) throw Unavailable(end_reason_);
}

void WebSocketSession::throw_if_unwritable() const {
  throw_if_ended();
  if (write_failure_) throw Unavailable(fmt::format("{}: {}", kHasEnded, *write_failure_));
}

void WebSocketSession::wake() {
  post(context_.get_executor(), [this] {
    reader_.notify();
    writer_.notify();
  });
}

void WebSocketSession::await_open(const std::stop_token& stop) {
  Lock lock(mutex_);
  if (!changed_.wait_for(lock, stop, kConnectTimeout, [this] { return is_open_ || end_ != End::None; }))
    set_end(End::Broken, kSessionTimedOut);
  if (!is_open_) throw_if_ended();
}

bool WebSocketSession::has_ended() const {
  const Lock lock(mutex_);
  return end_ != End::None || write_failure_;
}

void WebSocketSession::check() const {
  const Lock lock(mutex_);
  throw_if_unwritable();
}

void WebSocketSession::take(std::vector<Message>& messages, Duration wait) {
  messages.clear();
  Lock lock(mutex_);
  if (wait != Duration::zero())
    changed_.wait_for(lock, wait, [this] { return !inbox_.empty() || end_ != End::None; });
  if (inbox_.empty()) return throw_if_ended();
  messages.swap(inbox_);
  if (std::exchange(inbox_bytes_, 0) >= kMaxInboxBytes) wake();
}

void WebSocketSession::stop_receiving() {
  const Lock lock(mutex_);
  is_receiving_ = false;
  inbox_.clear();
  inbox_bytes_ = 0;
  wake();
}

void WebSocketSession::write(std::vector<std::string> messages, Timestamp deadline, Begun& begun,
                             const std::stop_token& stop) {
  const Lock alone(write_mutex_);
  Lock lock(mutex_);
  begun = {begun_, 0};
  throw_if_unwritable();
  outbox_.assign(std::make_move_iterator(messages.begin()), std::make_move_iterator(messages.end()));
  unwritten_ = messages.size();
  deadline_ = deadline;
  wake();
  const auto is_over = [this] { return unwritten_ == 0 || end_ != End::None || write_failure_; };
  while (!is_over()) {
    const std::size_t before = unwritten_;
    const bool was_stopping = stop.stop_requested();
    was_stopping ? changed_.wait_for(lock, kSinkGrace, is_over)
                 : changed_.wait_for(lock, stop, kWriteTimeout, is_over);
    if (!is_over() && unwritten_ == before && was_stopping == stop.stop_requested())
      set_end(End::Broken, kSessionTimedOut);
  }
  begun.count = begun_ - begun.before;
  outbox_.clear();
  if (std::exchange(unwritten_, 0) != 0) throw_if_unwritable();
}

bool WebSocketSession::has_ended_cleanly() const {
  const Lock lock(mutex_);
  return end_ == End::Clean;
}

// The peer answers a close frame only after it has read all that came before.
void WebSocketSession::close() {
  stop_receiving();
  spawn(context_.get_executor(), send_close());
  Lock lock(mutex_);
  changed_.wait_for(lock, kSinkGrace, [this] { return end_ != End::None; });
}

void WebSocketSession::end(const std::string& reason) {
  const Lock lock(mutex_);
  set_end(End::Broken, reason);
}

}  // namespace weir::net

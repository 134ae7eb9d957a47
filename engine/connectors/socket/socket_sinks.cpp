#include "connectors/socket/socket_sinks.hpp"

#include <deque>

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "connectors/socket/reconnecting_connector.hpp"

namespace weir::net {
namespace {

/// A connected sink queues only this many bytes, and so applies backpressure to its project.
constexpr std::size_t kMaxQueuedWhileConnected = std::size_t{256} * 1024;
/// A disconnected sink drops its oldest rows once it has queued this many bytes.
constexpr std::size_t kMaxQueuedWhileDisconnected = std::size_t{32} << 20U;
constexpr Duration kWriteTimeout = std::chrono::seconds(30);
constexpr Duration kTimeoutWhenStopping = std::chrono::seconds(3);

/// Takes batches from its channel, queues them in encoded form, and writes them to the current connection.
class LiveSink : public ReconnectingConnector {
 public:
  std::shared_ptr<Waker> waker() final { return waker_; }
  void attach(std::shared_ptr<Channel> channel) final { channel_ = std::move(channel); }

 protected:
  LiveSink(const IoExecutor& executor, Destination destination, const ConnectorRequest& request)
      : ReconnectingConnector(executor, std::move(destination), request),
        waker_(std::make_shared<AsioWaker>(executor)),
        changed_(executor) {}

  virtual void add_rows(const Batch& batch) = 0;
  virtual void add_watermark(Nanos /*watermark*/) {}
  virtual void add_start(StreamOffset /*position*/) {}
  /// Whether a journal can resend the rows that the other side misses.
  virtual bool can_resend() const { return false; }
  /// Sends whatever precedes the rows on a new connection.
  virtual Task<> send_preamble(ByteStream& connection) = 0;
  virtual void on_message(std::string_view /*message*/) {}
  /// How many of the rows written on this connection the other side has yet to acknowledge.
  virtual std::uint64_t unconfirmed(std::uint64_t /*written*/) const { return 0; }

  void add(std::string bytes, std::uint64_t rows) { enqueue({.bytes = std::move(bytes), .rows = rows}); }
  void add_watermark_only(std::string bytes) {
    enqueue({.bytes = std::move(bytes), .is_only_watermark = true});
  }

  /// Discards the queue, as the new channel delivers those rows again.
  void switch_channel(std::shared_ptr<Channel> channel) {
    std::exchange(channel_, std::move(channel))->abandon();
    waiting_.clear();
    waiting_bytes_ = dropped_ = 0;
    watermark_ = kNoTime;
    has_ended_ = false;
    waker_->arm();
    waker_->wake();
  }

 private:
  struct Piece {
    std::string bytes;
    std::uint64_t rows = 0;
    bool is_only_watermark = false;

    std::size_t size() const { return bytes.size() + 2 * sizeof(Piece); }
  };

  void enqueue(Piece piece) {
    // Any later message makes a queued watermark redundant.
    if (!waiting_.empty() && waiting_.back().is_only_watermark) take(waiting_.end() - 1);
    waiting_.push_back(std::move(piece));
    waiting_bytes_ += waiting_.back().size();
  }

  Piece take(const std::deque<Piece>::iterator& position) {
    Piece piece = std::move(*position);
    waiting_.erase(position);
    waiting_bytes_ -= piece.size();
    return piece;
  }

  void collect() {
    waker_->arm();
    while (!has_ended_ && (!counts().is_connected || waiting_bytes_ < kMaxQueuedWhileConnected)) {
      Channel::Poll polled = channel_->receive();
      if (!polled.batch) {
        if (polled.watermark > watermark_) add_watermark(watermark_ = polled.watermark);
        has_ended_ = polled.end_reason != EndReason::None;
        break;
      }
      const ControlMessage* control_message = polled.batch->control_message();
      control_message != nullptr ? add_start(control_message->position) : add_rows(*polled.batch);
      channel_->release(std::move(polled.batch));
      while (!counts().is_connected && waiting_bytes_ > kMaxQueuedWhileDisconnected) drop_oldest();
    }
    changed_.notify();
    if (has_ended_) end_backoff();
  }

  void drop_oldest() {
    if (dropped_ == 0 && !can_resend())
      log().warning(fmt::format("{}: over {} waits for a connection, so the oldest rows are dropped", name(),
                                size_text(kMaxQueuedWhileDisconnected)));
    dropped_ += take(waiting_.begin()).rows;
  }

  void report_dropped() {
    if (const std::uint64_t rows = std::exchange(dropped_, 0); rows != 0 && !can_resend())
      report_gap(rows, fmt::format("{} could not be sent", counted(rows, "row")));
  }

  static Task<> listen(std::shared_ptr<LiveSink> self, std::shared_ptr<ByteStream> connection,
                       std::shared_ptr<std::optional<std::string>> fault) {
    try {
      for (auto message = co_await connection->read(); message; message = co_await connection->read()) {
        self->on_message(*message);
        self->changed_.notify();
      }
      *fault = "the other side closed it";
    } catch (...) {
      *fault = message_of(std::current_exception());
    }
    self->changed_.notify();
  }

  Task<> serve(std::shared_ptr<ByteStream> connection) final {
    written_ = 0;
    co_await send_preamble(*connection);
    report_connected();
    report_dropped();
    const auto fault = std::make_shared<std::optional<std::string>>();
    spawn(executor(), listen(std::static_pointer_cast<LiveSink>(shared_from_this()), connection, fault));
    while (!*fault) {
      if (waiting_.empty()) {
        if (has_ended_ && unconfirmed(written_) == 0)
          co_return co_await close_gracefully(*connection, *fault);
        has_ended_ ? socket()->expire_after(kTimeoutWhenStopping) : socket()->never_expire();
        co_await changed_.wait();
        continue;
      }
      const Piece piece = take(waiting_.begin());
      being_written_ = piece.rows;
      socket()->expire_after(is_stopping() ? kTimeoutWhenStopping : kWriteTimeout);
      co_await connection->write(piece.bytes);
      written_ += std::exchange(being_written_, 0);
      if (waiting_.empty()) collect();
    }
    throw Error(**fault);
  }

  // Waits for the other side to close. Closing at once would lose the bytes in flight, should the other side
  // send anything.
  Task<> close_gracefully(ByteStream& connection, const std::optional<std::string>& closed) {
    socket()->expire_after(kTimeoutWhenStopping);
    co_await connection.end();
    while (!closed) co_await changed_.wait();
    if (socket()->has_unsent_bytes())
      report_gap(0, "the other side had not taken the last rows when the sink ended");
  }

  void on_disconnect() final {
    const std::uint64_t maybe_lost =
        std::exchange(being_written_, 0) + unconfirmed(std::exchange(written_, 0));
    if (maybe_lost != 0 && !can_resend())
      report_gap(maybe_lost, fmt::format("{} on the way may be lost", counted(maybe_lost, "row")));
    has_given_up_ = is_stopping();
    collect();
  }

  void on_start() final {
    waker_->on_wake = [this] { collect(); };
    collect();
  }
  // A stopping sink gets one more attempt to send, and then only drains its channel.
  void on_stop() final {
    if (!counts().is_connected || being_written_ != 0) socket()->expire_after(kTimeoutWhenStopping);
  }
  bool is_done() const final { return has_ended_ && (waiting_.empty() || has_given_up_); }

  void on_end() final {
    waker_->on_wake = nullptr;
    while (!waiting_.empty()) dropped_ += take(waiting_.begin()).rows;
    report_dropped();
  }

  std::shared_ptr<AsioWaker> waker_;
  std::shared_ptr<Channel> channel_;
  Signal changed_;
  std::deque<Piece> waiting_;
  std::size_t waiting_bytes_ = 0;
  Nanos watermark_ = kNoTime;
  std::uint64_t being_written_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t dropped_ = 0;
  bool has_ended_ = false;
  bool has_given_up_ = false;
};

/// Writes CSV or JSON Lines. A WebSocket gets a message for each line.
class TextSink final : public LiveSink {
 public:
  TextSink(const IoExecutor& executor, Destination destination, FileFormat format,
           const ConnectorRequest& request)
      : LiveSink(executor, std::move(destination), request),
        formatter_(formatter_for(format, request.layout, request.settings)) {}

 private:
  void add_rows(const Batch& batch) override {
    std::string lines;
    for (const Batch::Entry& entry : batch.entries()) {
      formatter_->append_row(lines, entry.row);
      if (destination().is_web_socket()) add(without_line_end(std::exchange(lines, {})), 1);
    }
    if (!lines.empty()) add(std::move(lines), batch.entries().size());
  }

  Task<> send_preamble(ByteStream& connection) override {
    std::string header;
    formatter_->append_header(header);
    if (header.empty()) co_return;
    if (destination().is_web_socket()) header = without_line_end(header);
    co_await connection.write(header);
  }

  static std::string without_line_end(std::string line) {
    line.pop_back();
    return line;
  }

  std::unique_ptr<RowFormatter> formatter_;
};

/// Publishes a stream to an input of another daemon.
class RemoteOutput final : public LiveSink {
 public:
  RemoteOutput(const IoExecutor& executor, const ConnectorRequest& request)
      : LiveSink(executor, Destination::of_daemon(request, kPublishProtocol), request),
        layout_(request.layout),
        uri_(request.stream_name) {}

  void resume(StreamOffset position, const Reopen& reopen) override {
    bound_at_ = position;
    reopen_ = reopen;
    can_resend_ = true;
  }

 private:
  void add_rows(const Batch& batch) override {
    add(rows_message(layout_, batch.entries(), kNoTime), batch.entries().size());
  }
  void add_watermark(Nanos watermark) override { add_watermark_only(rows_message(layout_, {}, watermark)); }
  void add_start(StreamOffset position) override { add(ack_message(position.rows), 0); }
  bool can_resend() const override { return can_resend_; }

  // No row is sent before the other side has accepted the binding.
  Task<> send_preamble(ByteStream& connection) override {
    confirmed_ = 0;
    const std::string hello = Hello{uri_, bound_at_.run, 0, layout_.schema()}.encoded();
    co_await connection.write(hello);
    const auto answer = co_await connection.read();
    if (!answer) throw Error("the other side closed it");
    const std::optional<ResumeAck> resuming = reopen_ ? ResumeAck::decode(*answer) : std::nullopt;
    can_resend_ = resuming.has_value();
    if (resuming) switch_channel(reopen_(std::max(resuming->rows.value_or(0), bound_at_.rows)));
  }

  void on_message(std::string_view message) override { confirmed_ = rows_in_ack(message); }
  std::uint64_t unconfirmed(std::uint64_t written) const override {
    return written - std::min(written, confirmed_);
  }

  RowLayout layout_;
  std::string uri_;
  /// The stream's offset when the binding was made. Its `run` is 0 without a journal.
  StreamOffset bound_at_;
  Reopen reopen_;
  bool can_resend_ = false;
  std::uint64_t confirmed_ = 0;
};

}  // namespace

std::shared_ptr<LiveConnector> tcp_sink(const IoExecutor& executor, const ConnectorRequest& request) {
  request.settings.allow_only({"tcp", "format", "spreadsheet"});
  return std::make_shared<TextSink>(executor, Destination::of_tcp(request),
                                    format_of(request.settings, FileFormat::Csv), request);
}

std::shared_ptr<LiveConnector> web_socket_sink(const IoExecutor& executor, const ConnectorRequest& request) {
  request.settings.allow_only({"websocket", "format", "spreadsheet", "send", "tls_ca"});
  return std::make_shared<TextSink>(executor, Destination::of_web_socket(request),
                                    format_of(request.settings, FileFormat::JsonLines), request);
}

std::shared_ptr<LiveConnector> remote_output(const IoExecutor& executor, const ConnectorRequest& request) {
  return std::make_shared<RemoteOutput>(executor, request);
}

}  // namespace weir::net

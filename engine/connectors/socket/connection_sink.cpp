#include "connectors/socket/connection_sink.hpp"

#include "connectors/common/format_choice.hpp"
#include "connectors/socket/blocking_connection.hpp"

namespace weir::net {
namespace {

/// Sends one message for each row, and no row twice. Only the source connects.
class ConnectionSink final : public Sink {
 public:
  ConnectionSink(std::shared_ptr<SharedSession> shared, std::string name, std::unique_ptr<Encoder> encoder)
      : shared_(std::move(shared)), name_(std::move(name)), encoder_(std::move(encoder)) {}

  std::string name() const override { return name_; }
  std::optional<std::string> id() const override { return name_; }
  bool is_live() const override { return true; }
  std::optional<SendPolicy> send_policy() const override { return SendPolicy{}; }

  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& /*position*/) override {
    context_ = &context;
    session_ = shared_->await(context.stop_token());
    ++shared_->open_sinks;
    std::string header;
    encoder_->begin(header);
    WebSocketSession::Begun begun;
    if (!header.empty())
      session_->write({as_message(std::move(header))}, Timestamp::max(), begun, context.stop_token());
    return std::nullopt;
  }

  void write(const RowBatch& rows, std::uint64_t first) override {
    std::vector<std::string> messages;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::string line;
      encoder_->encode(rows.slice(i, 1), line);
      messages.push_back(as_message(std::move(line)));
    }
    WebSocketSession::Begun begun;
    const auto record_begun = [&] {
      if (begun.count == 0) return;
      progress_.begun = first - 1 + begun.count;
      unacknowledged_.emplace_back(begun.before + begun.count, progress_.begun);
    };
    try {
      session_->write(std::move(messages), context_->write_deadline(), begun, context_->stop_token());
    } catch (const Unavailable&) {
      record_begun();
      throw;
    }
    record_begun();
  }

  void poll() override { session_->check(); }

  std::optional<SendProgress> send_progress() override {
    for (; !unacknowledged_.empty() && unacknowledged_.front().first <= session_->acknowledged();
         unacknowledged_.pop_front())
      progress_.arrived = unacknowledged_.front().second;
    return progress_;
  }

  void abort() noexcept override {
    if (!session_) return;
    --shared_->open_sinks;
    leave_session();
  }

  void close() override {
    if (--shared_->open_sinks == 0) session_->close();
    leave_session();
  }

 private:
  void leave_session() {
    send_progress();
    progress_.is_certain = !session_->has_ended() || session_->has_ended_cleanly();
    unacknowledged_.clear();
    session_.reset();
  }

  static std::string as_message(std::string line) {
    if (line.ends_with('\n')) line.pop_back();
    return line;
  }

  std::shared_ptr<SharedSession> shared_;
  std::string name_;
  std::unique_ptr<Encoder> encoder_;
  ConnectorContext* context_ = nullptr;
  std::shared_ptr<WebSocketSession> session_;
  SendProgress progress_;
  /// For each write, the session's number of its last message, and the number of that row.
  std::deque<std::pair<std::uint64_t, std::uint64_t>> unacknowledged_;
};

}  // namespace

void SharedSession::offer(const std::shared_ptr<WebSocketSession>& session) {
  const std::scoped_lock lock(mutex_);
  session_ = session;
  offered_.notify_all();
}

std::shared_ptr<WebSocketSession> SharedSession::await(const std::stop_token& stop) {
  std::shared_ptr<WebSocketSession> session;
  const auto is_open = [&] {
    session = session_.lock();
    if (session && session->has_ended()) session.reset();
    return session != nullptr;
  };
  std::unique_lock lock(mutex_);
  if (!offered_.wait_for(lock, stop, kConnectTimeout, is_open)) throw Unavailable("its connection is down");
  return session;
}

std::unique_ptr<Sink> connection_sink(std::shared_ptr<SharedSession> shared, std::string name,
                                      const ConnectorRequest& request) {
  const Format& format = format_of(request.settings, request.registry, "jsonl");
  if (format.framing != Format::Framing::Lines)
    ConnectorSetup(request).refuse("format", "a sink on a connection sends text, such as jsonl or csv");
  return std::make_unique<ConnectionSink>(std::move(shared), std::move(name),
                                          encoder_for(format, request, Carrier::Connection));
}

}  // namespace weir::net

// The `websocket` source, which also serves the `[connections]` of a config. socket_sources.hpp declares it.
#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "connectors/socket/blocking_connection.hpp"
#include "connectors/socket/connection_sink.hpp"
#include "connectors/socket/message_router.hpp"
#include "connectors/socket/socket_sources.hpp"
#include "formats/utf8.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir::net {

namespace {

// How many unmatched messages of each connection are logged, and how much of each.
constexpr std::size_t kMaxLoggedMessages = 10;
constexpr std::size_t kMaxLoggedBytes = 400;
constexpr Duration kMinKeepAlivePeriod = std::chrono::milliseconds(10);

std::optional<KeepAlive> keep_alive_of(const ConnectorRequest& request) {
  request.allow({"keep_alive.send", "keep_alive.every"});
  const Setting* send = request.settings.find("keep_alive.send");
  const Setting* every = request.settings.find("keep_alive.every");
  const Setting* bare = request.settings.find("keep_alive");
  if (send == nullptr || every == nullptr) {
    const Setting* given = send != nullptr ? send : every != nullptr ? every : bare;
    if (given == nullptr) return std::nullopt;
    fail_at(given->where, "'keep_alive' needs a message and a period",
            R"(write keep_alive = { send = "ping", every = "20s" })");
  }
  const Duration period(every->as_amount(Type::Interval));
  if (period < kMinKeepAlivePeriod) fail_at(every->where, "'keep_alive.every' must be at least 10ms");
  return KeepAlive{send->text, period};
}

class WebSocketSource final : public SharedSource {
 public:
  explicit WebSocketSource(const ConnectorRequest& request)
      : destination_(Destination::of_web_socket(request)),
        keep_alive_(keep_alive_of(request)),
        router_(request.members.empty() ? std::span(&request, 1) : std::span(request.members), name(),
                std::bind_front(&WebSocketSource::report_unmatched, this)) {
    request.allow({"compression"});
    const Setting* compression = request.settings.find("compression");
    if (compression == nullptr) return;
    const std::string& choice = compression->one_of({"permessage-deflate", "gzip", "deflate"});
    destination_.offers_deflate = choice == "permessage-deflate";
    if (!destination_.offers_deflate)
      compression_ = choice == "gzip" ? Compression::Gzip : Compression::Deflate;
  }

  std::string name() const override { return destination_.name; }
  std::optional<std::string> id() const override { return std::nullopt; }
  bool is_live() const override { return true; }

  std::unique_ptr<Sink> make_sink(const ConnectorRequest& request) override {
    return connection_sink(shared_, name(), request);
  }

  void open(ConnectorContext& context, const Offsets& /*offsets*/) override {
    context_ = &context;
    session_ = std::make_shared<WebSocketSession>(destination_, keep_alive_);
    session_->await_open(context.stop_token());
    shared_->offer(session_);
    router_.restart();
    messages_.clear();
    next_message_ = 0;
    has_rows_ = false;
    logged_.clear();
  }

  bool read(RowBatch& rows) override {
    Batch& batch = batch_of(rows);
    for (int reads = 0; reads < kMaxReads && !batch.is_full(); ++reads) {
      if (!has_rows_) {
        if (!receive(batch, reads == 0 ? kSourceWait : Duration::zero())) break;
        if (!start(messages_[next_message_++], batch)) continue;
      }
      try {
        has_rows_ = router_.route(batch);
      } catch (const Error& error) {
        throw Refused(error.what());
      }
    }
    return true;
  }

  void abort() noexcept override {
    if (session_) std::exchange(session_, nullptr)->end("its source has dropped it");
  }
  // The connection's sinks keep it open until they have sent their last rows.
  void close() override { std::exchange(session_, nullptr)->stop_receiving(); }

 private:
  /// Returns whether there is a next message.
  bool receive(Batch& batch, Duration wait) try {
    if (next_message_ != messages_.size()) return true;
    next_message_ = 0;
    session_->take(messages_, wait);
    return !messages_.empty();
  } catch (const Unavailable&) {
    router_.break_off(batch);
    throw;
  }

  /// Returns false if it has rejected the message.
  bool start(const WebSocketSession::Message& message, Batch& batch) try {
    std::string_view bytes = message.bytes;
    if (message.is_binary && compression_) {
      bytes = inflated_ = inflated(bytes, *compression_, kMaxMessageBytes);
    } else if (message.is_binary && router_.reads_json() && !is_utf8(bytes)) {
      throw Error(R"(it is not UTF-8; if it is compressed, give compression = "gzip" or "deflate")");
    }
    router_.start(bytes);
    return true;
  } catch (const Error& error) {
    router_.reject(batch, fmt::format("a binary message cannot be read: {}", error.what()));
    return false;
  }

  // Heartbeats differ only in their numbers, and must not use up the log before a refusal comes.
  void report_unmatched(std::string_view line) {
    context_->count_unmatched(1);
    if (logged_.size() == kMaxLoggedMessages) return;
    std::string kind(line.substr(0, kMaxLoggedBytes));
    std::erase_if(kind, is_digit);
    if (!logged_.insert(std::move(kind)).second) return;
    const std::string text = destination_.masked(std::string(line));
    context_->log(
        LogLevel::Info,
        fmt::format("no stream takes the message {}{}{}", printable(as_utf8(text.substr(0, kMaxLoggedBytes))),
                    text.size() > kMaxLoggedBytes ? "..." : "",
                    logged_.size() == kMaxLoggedMessages ? "; later ones are only counted" : ""));
  }

  Destination destination_;
  std::optional<KeepAlive> keep_alive_;
  /// How the peer compresses the contents of binary messages.
  std::optional<Compression> compression_;
  MessageRouter router_;
  std::shared_ptr<SharedSession> shared_ = std::make_shared<SharedSession>();

  ConnectorContext* context_ = nullptr;
  std::shared_ptr<WebSocketSession> session_;
  std::vector<WebSocketSession::Message> messages_;
  std::size_t next_message_ = 0;
  std::string inflated_;
  /// Whether the router is in the middle of a message.
  bool has_rows_ = false;
  /// The unmatched messages of this connection that have been logged, without their digits.
  std::set<std::string> logged_;
};

}  // namespace

std::unique_ptr<Source> web_socket_source(const ConnectorRequest& request) {
  if (const Setting* unmatched = request.settings.find("unmatched"))
    fail_at(unmatched->where, "'unmatched' is for a source that has the key connection",
            "declare the WebSocket under [connections.NAME], and give it a source with unmatched = true");
  return std::make_unique<WebSocketSource>(request);
}

}  // namespace weir::net

#include "connectors/http/http_sink.hpp"

#include <charconv>
#include <ctime>

#include <fmt/core.h>

#include "base/time/clocks.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/http/http_connection.hpp"
#include "connectors/http/http_settings.hpp"

namespace weir::net {
namespace {

// A server that closes each idle connection at once is not asked for another more often than this.
constexpr Nanos kMinIdleReconnectPeriod = kSecond;

/// The wait that a Retry-After header asks for, in seconds or as a date, up to an hour. It is 0 for other
/// text.
Nanos wait_in_retry_after(const std::string& text) {
  constexpr std::int64_t kMaxSeconds = 3600;
  std::int64_t seconds = 0;
  if (std::tm date{}; ::strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) != nullptr) {
    seconds = ::timegm(&date) - (wall_time() / kSecond);
  } else if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec ==
             std::errc::result_out_of_range) {
    seconds = kMaxSeconds;
  }
  return std::clamp<std::int64_t>(seconds, 0, kMaxSeconds) * kSecond;
}

/// Requests go one at a time over a connection that is kept open, so rows arrive in their order. For an
/// answer that calls for another attempt it throws, and its driver decides whether the row is written again.
class HttpSink final : public Sink {
 public:
  HttpSink(const ConnectorRequest& request, const Format& format)
      : settings_(HttpSinkSettings::from(request, format)),
        encoder_(encoder_for(format, request, Carrier::Message)),
        is_json_(format.name == "jsonl") {}

  std::string name() const override { return settings_.destination.name; }
  std::optional<std::string> id() const override { return name() + settings_.target; }
  bool is_live() const override { return true; }
  std::optional<SendPolicy> send_policy() const override {
    return SendPolicy{.is_idempotent = !settings_.idempotency_header.empty(), .has_replies = true};
  }

  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override {
    context_ = &context;
    run_ = position.run;
    if (steady_time() < retry_at_) std::rethrow_exception(last_answer_);
    connect();
    return std::nullopt;
  }

  void write(const RowBatch& row, std::uint64_t number) override {
    const Timestamp deadline = context_->write_deadline();
    if (!connection_->is_open()) connect();
    if (std::chrono::system_clock::now() >= deadline)
      throw Unavailable("connecting took longer than max_age");
    const std::string request = request_for(row, number);
    progress_.begun = number;
    auto [reply, retry_after] = connection_->exchange(request, deadline, settings_.max_reply);

    // These say that the server has not acted on the request. After any other 5xx, it may have.
    const int status = reply.status;
    const bool is_put_off = status == 401 || status == 408 || status == 425 || status == 429 || status == 503;
    if (is_put_off) progress_.begun = number - 1;
    if (is_put_off || status >= 500) {
      const std::string why = fmt::format("it answered {}", status);
      last_answer_ =
          status == 401 ? std::make_exception_ptr(Refused(why)) : std::make_exception_ptr(Unavailable(why));
      retry_at_ = steady_time() + wait_in_retry_after(retry_after);
      std::rethrow_exception(last_answer_);
    }
    reply.is_refusal = status / 100 != 2;
    progress_.arrived = number;
    progress_.reply = std::move(reply);
  }

  // An open connection spares the next row the handshakes, and shows in the status whether the server is up.
  void poll() override {
    if (!connection_->is_open() && steady_time() - connected_at_ >= kMinIdleReconnectPeriod) connect();
  }

  std::optional<SendProgress> send_progress() override {
    return SendProgress{progress_.begun, progress_.arrived, true,
                        std::exchange(progress_.reply, std::nullopt)};
  }

  void abort() noexcept override { connection_.reset(); }
  void close() override { abort(); }

 private:
  void connect() {
    connected_at_ = steady_time();
    connection_.emplace(context_->stop_token(), settings_.timeout).connect(settings_.destination);
  }

  std::string request_for(const RowBatch& row, std::uint64_t number) {
    std::string body;
    encoder_->begin(body);
    encoder_->encode(row, body);
    encoder_->end(body);
    if (is_json_) body.pop_back();
    Headers headers = settings_.headers;
    headers.emplace_back("Content-Length", std::to_string(body.size()));
    if (!settings_.idempotency_header.empty())
      headers.emplace_back(settings_.idempotency_header, fmt::format("{:016x}-{}", run_, number));
    return request_head(settings_.method, settings_.target, headers) + body;
  }

  HttpSinkSettings settings_;
  std::unique_ptr<Encoder> encoder_;
  /// A body of JSON is sent without its line end.
  bool is_json_;
  ConnectorContext* context_ = nullptr;
  std::optional<HttpConnection> connection_;
  std::uint64_t run_ = 0;
  SendProgress progress_;
  /// The fault for the answer that has set `retry_at_`.
  std::exception_ptr last_answer_;
  /// Steady times.
  Nanos retry_at_ = kNoTime;
  Nanos connected_at_ = 0;
};

}  // namespace

std::unique_ptr<Sink> http_sink(const ConnectorRequest& request) {
  return std::make_unique<HttpSink>(request, format_of(request.settings, request.registry, "jsonl"));
}

}  // namespace weir::net

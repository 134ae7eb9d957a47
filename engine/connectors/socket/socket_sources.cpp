#include "connectors/socket/socket_sources.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "connectors/socket/reconnecting_connector.hpp"

namespace weir::net {
namespace {

class LiveSource : public ReconnectingConnector {
 public:
  std::shared_ptr<Waker> waker() final { return publisher_.waker(); }
  void attach(std::shared_ptr<Channel> channel) final { publisher_.attach(std::move(channel)); }

 protected:
  LiveSource(const IoExecutor& executor, Destination destination, const ConnectorRequest& request)
      : ReconnectingConnector(executor, std::move(destination), request), publisher_(executor) {}

  Publisher& publisher() { return publisher_; }

 private:
  bool is_done() const final { return is_stopping() || publisher_.channel().is_abandoned(); }
  void on_stop() final { socket()->close(); }
  void on_end() final { publisher_.channel().close(EndReason::Interrupted); }

  Publisher publisher_;
};

/// Each connection is a text of its own, so CSV has a header each time. A WebSocket's message ends a line.
class TextSource final : public LiveSource {
 public:
  TextSource(const IoExecutor& executor, Destination destination, FileFormat format, TextTarget target,
             const ConnectorRequest& request)
      : LiveSource(executor, std::move(destination), request), format_(format), target_(std::move(target)) {}

 private:
  Task<> serve(std::shared_ptr<ByteStream> connection) override {
    text_.emplace(publisher(), name(), format_, target_, log());
    report_connected();
    while (true) {
      const auto bytes = co_await connection->read();
      if (!bytes) co_return;
      co_await text_->write(*bytes);
      if (destination().is_web_socket()) co_await text_->write("\n");
    }
  }

  void on_disconnect() override {
    if (text_) text_->break_off();
    text_.reset();
  }

  FileFormat format_;
  TextTarget target_;
  std::optional<TextPublisher> text_;
};

/// Subscribes to a stream of another daemon, and resumes at its offset after each reconnection.
class RemoteInput final : public LiveSource {
 public:
  RemoteInput(const IoExecutor& executor, const ConnectorRequest& request)
      : LiveSource(executor, Destination::of_daemon(request, kSubscribeProtocol), request),
        subscriber_{request.stream_name, request.layout.schema(),
                    request.settings.find("strict_bindings")->as_flag()} {}

  void resume(StreamOffset position, const Reopen& /*reopen*/) override {
    emits_control_messages_ = true;
    if (position.run != 0) position_ = position;
  }

 private:
  Task<> serve(std::shared_ptr<ByteStream> connection) override {
    auto message = co_await connection->read();
    if (!message) co_return;
    Hello hello = Hello::decode(*message);
    hello.uri = name();
    rows_.emplace(hello, subscriber_, log());
    report_connected();
    check_for_gap(hello);
    const bool goes_back = position_ && hello.rows_before < position_->rows;
    if (emits_control_messages_)
      publisher().channel().announce({goes_back ? ControlMessage::Kind::Restart : ControlMessage::Kind::Start,
                                      {hello.run, hello.rows_before}});
    position_ = StreamOffset{hello.run, hello.rows_before};
    while (true) {
      message = co_await connection->read();
      if (!message) co_return;
      co_await rows_->publish(*message, publisher());
    }
  }

  Headers headers() const override {
    if (!position_) return {};
    return {{std::string(kAfterHeader), fmt::format("{} {}", position_->run, position_->rows)}};
  }

  void check_for_gap(const Hello& hello) {
    if (!position_) return;
    if (hello.run != position_->run) {
      report_gap(hello.rows_before, fmt::format("the publisher has started again, and has given {} since",
                                                counted(hello.rows_before, "row")));
    } else if (hello.rows_before > position_->rows) {
      const std::uint64_t missed = hello.rows_before - position_->rows;
      report_gap(missed, fmt::format("it missed {}", counted(missed, "row")));
    } else if (hello.rows_before < position_->rows) {
      report_gap(0, fmt::format("the publisher's journal is damaged: it lacks {} that came here",
                                counted(position_->rows - hello.rows_before, "row")));
    }
  }

  void on_disconnect() override {
    if (rows_) position_->rows += rows_->rows();
    rows_.reset();
    publisher().channel().send();
  }

  RemoteRows::Subscriber subscriber_;
  std::optional<RemoteRows> rows_;
  std::optional<StreamOffset> position_;
  bool emits_control_messages_ = false;
};

}  // namespace

std::shared_ptr<LiveConnector> tcp_source(const IoExecutor& executor, const ConnectorRequest& request) {
  const FileFormat format = format_of(request.settings, FileFormat::Csv);
  TextTarget target = TextTarget::of(request, format, TextOrigin::Connection, {"tcp", "format"});
  return std::make_shared<TextSource>(executor, Destination::of_tcp(request), format, std::move(target),
                                      request);
}

std::shared_ptr<LiveConnector> web_socket_source(const IoExecutor& executor,
                                                 const ConnectorRequest& request) {
  const FileFormat format = format_of(request.settings, FileFormat::JsonLines);
  TextTarget target =
      TextTarget::of(request, format, TextOrigin::Connection, {"websocket", "format", "send", "tls_ca"});
  if (!target.text.encoding.empty())
    fail_at(request.settings.find("encoding")->where, "the text of a WebSocket is always UTF-8");
  return std::make_shared<TextSource>(executor, Destination::of_web_socket(request), format,
                                      std::move(target), request);
}

std::shared_ptr<LiveConnector> remote_input(const IoExecutor& executor, const ConnectorRequest& request) {
  return std::make_shared<RemoteInput>(executor, request);
}

}  // namespace weir::net

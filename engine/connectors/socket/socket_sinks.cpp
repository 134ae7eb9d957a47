#include "connectors/socket/socket_sinks.hpp"

#include "connectors/common/format_choice.hpp"
#include "connectors/network/send_watch.hpp"
#include "connectors/socket/blocking_connection.hpp"

namespace weir::net {

namespace {

/// Each connection is an output of its own. A WebSocket gets a message for each line of text, and in any
/// other format a whole output for each batch.
class SocketSink final : public Sink {
 public:
  SocketSink(Destination destination, const Format& format, const ConnectorRequest& request)
      : destination_(std::move(destination)),
        unit_(!destination_.is_web_socket()              ? Unit::Bytes
              : format.framing == Format::Framing::Lines ? Unit::Line
                                                         : Unit::Output),
        encoder_(
            encoder_for(format, request, unit_ == Unit::Output ? Carrier::Message : Carrier::Connection)) {
    destination_.is_binary = unit_ == Unit::Output;
    destination_.on_connect = [this](std::shared_ptr<Socket> socket) { watch_.emplace(std::move(socket)); };
  }

  std::string name() const override { return destination_.name; }
  std::optional<std::string> id() const override { return destination_.name + destination_.target; }
  bool is_live() const override { return true; }
  std::optional<SendPolicy> send_policy() const override { return SendPolicy{}; }

  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& /*position*/) override {
    context_ = &context;
    connection_.emplace(context.stop_token(), kSinkGrace).connect(destination_);
    connection_->listen([](std::string_view /*message*/) {});
    std::string header;
    if (unit_ != Unit::Output) encoder_->begin(header);
    if (!header.empty()) connection_->write(unit_ == Unit::Line ? without_line_end(header) : header);
    return std::nullopt;
  }

  void write(const RowBatch& rows, std::uint64_t first) override {
    const std::size_t rows_in_message = unit_ == Unit::Line ? 1 : rows.size();
    messages_.resize(rows.size() / rows_in_message);
    for (std::size_t i = 0; i < messages_.size(); ++i) encode(rows.slice(i, rows_in_message), messages_[i]);
    poll();
    std::size_t begun = 0;
    watch_->begin_write(first - 1 + rows.size(), context_->write_deadline());
    try {
      connection_->write(messages_, begun);
    } catch (const Unavailable&) {
      if (begun != 0) progress_.begun = first - 1 + (begun * rows_in_message);
      watch_->check();
      throw;
    }
    watch_->end_write();
    progress_.begun = first - 1 + rows.size();
  }

  void poll() override {
    try {
      connection_->poll();
    } catch (const Unavailable& error) {
      has_close_frame_ =
          unit_ != Unit::Bytes && std::string_view(error.what()).find(kClosedByPeer) != std::string::npos;
      watch_->check();
      throw;
    }
  }

  std::optional<SendProgress> send_progress() override {
    if (watch_) progress_.arrived = watch_->acknowledged();
    return progress_;
  }

  // A WebSocket's peer may drop what its system has acknowledged since it sent its close frame.
  void abort() noexcept override {
    progress_.is_certain = has_close_frame_ || (connection_ && connection_->has_ended_cleanly());
    if (!std::exchange(has_close_frame_, false)) send_progress();
    watch_.reset();
    connection_.reset();
  }

  void close() override {
    connection_->close();
    abort();
  }

 private:
  /// What one write carries.
  enum class Unit { Bytes, Line, Output };

  static std::string& without_line_end(std::string& line) {
    if (line.ends_with('\n')) line.pop_back();
    return line;
  }

  void encode(const RowBatch& rows, std::string& message) {
    message.clear();
    if (unit_ == Unit::Output) encoder_->begin(message);
    encoder_->encode(rows, message);
    if (unit_ == Unit::Output) encoder_->end(message);
    if (unit_ == Unit::Line) without_line_end(message);
  }

  Destination destination_;
  Unit unit_;
  std::unique_ptr<Encoder> encoder_;
  ConnectorContext* context_ = nullptr;
  std::optional<BlockingConnection> connection_;
  std::optional<SendWatch> watch_;
  std::vector<std::string> messages_;
  SendProgress progress_;
  bool has_close_frame_ = false;
};

}  // namespace

std::unique_ptr<Sink> tcp_sink(const ConnectorRequest& request) {
  return std::make_unique<SocketSink>(Destination::of_tcp(request),
                                      format_of(request.settings, request.registry, "csv"), request);
}

std::unique_ptr<Sink> web_socket_sink(const ConnectorRequest& request) {
  request.allow({"send", "tls_ca"});
  return std::make_unique<SocketSink>(Destination::of_web_socket(request),
                                      format_of(request.settings, request.registry, "jsonl"), request);
}

}  // namespace weir::net

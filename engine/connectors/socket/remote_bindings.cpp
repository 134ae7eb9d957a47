#include "connectors/socket/remote_bindings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "connectors/socket/blocking_connection.hpp"
#include "formats/binary/binary_codec.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir::net {

namespace {

class RemoteInput final : public Source {
 public:
  explicit RemoteInput(const ConnectorRequest& request)
      : destination_(Destination::of_daemon(request, kSubscribeProtocol)),
        subscriber_{request.stream_name, request.layout.schema(),
                    request.settings.find("strict_bindings")->as_flag()},
        log_(request.log) {}

  std::string name() const override { return destination_.name; }
  bool is_live() const override { return true; }

  void open(ConnectorContext& context, const Offsets& offsets) override {
    if (!position_ && offsets.parts.contains("")) position_ = decode(offsets.parts.at(""));
    Headers headers;
    if (position_) headers.emplace_back(kAfterHeader, fmt::format("{} {}", position_->run, position_->rows));
    connection_.emplace(context.stop_token(), Duration::zero()).connect(destination_, headers);
    const std::string_view first_message = connection_->read_answer();
    const Hello hello = as_refusal([&] {
      Hello decoded = Hello::decode(first_message);
      decoded.uri = name();
      rows_.emplace(decoded, subscriber_, log_);
      return decoded;
    });
    check_for_gap(hello, context);
    position_ = StreamOffset{hello.run, hello.rows_before};
    has_started_ = false;
  }

  // The runtime counts the rows after the offset at which the connection began.
  bool read(RowBatch& rows) override {
    if (!std::exchange(has_started_, true)) {
      rows.start_part("", encoded(*position_), 0);
      return true;
    }
    if (!rows_->has_rows()) {
      const std::optional<std::string_view> message = connection_->read(kSourceWait);
      if (!message) return true;
      watermark_ = as_refusal([&] { return rows_->start(*message); });
    }
    if (!as_refusal([&] { return rows_->add_to(batch_of(rows)); }) && watermark_ != kNoTime)
      BatchState::of(rows).watermark = watermark_;
    return true;
  }

  void abort() noexcept override {
    if (rows_) position_->rows += rows_->rows();
    rows_.reset();
    connection_.reset();
  }
  void close() override { abort(); }

 private:
  template <class Work>
  static auto as_refusal(const Work& work) -> decltype(work()) try {
    return work();
  } catch (const Error& error) {
    throw Refused(error.what());
  }

  static std::string encoded(StreamOffset position) {
    std::string bytes;
    BinaryWriter out(bytes);
    out.number(position.run);
    out.number(position.rows);
    return bytes;
  }

  static std::optional<StreamOffset> decode(const Offset& offset) {
    if (offset.bytes.empty()) return std::nullopt;
    BinaryReader in(offset.bytes);
    return StreamOffset{in.number(), in.number() + offset.rows};
  }

  void check_for_gap(const Hello& hello, ConnectorContext& context) const {
    if (!position_) return;
    if (hello.run != position_->run) {
      context.report_gap(hello.rows_before,
                         fmt::format("the publisher has started again, and has given {} since",
                                     counted(hello.rows_before, "row")));
    } else if (hello.rows_before > position_->rows) {
      const std::uint64_t missed = hello.rows_before - position_->rows;
      context.report_gap(missed, fmt::format("it missed {}", counted(missed, "row")));
    } else if (hello.rows_before < position_->rows) {
      context.report_gap(0, fmt::format("the publisher's journal is damaged: it lacks {} that came here",
                                        counted(position_->rows - hello.rows_before, "row")));
    }
  }

  Destination destination_;
  RemoteRows::Subscriber subscriber_;
  Log& log_;
  std::optional<BlockingConnection> connection_;
  std::optional<RemoteRows> rows_;
  /// Where the current connection began, or the next one will.
  std::optional<StreamOffset> position_;
  bool has_started_ = false;
  Nanos watermark_ = kNoTime;
};

class RemoteOutput final : public Sink {
 public:
  explicit RemoteOutput(const ConnectorRequest& request)
      : destination_(Destination::of_daemon(request, kPublishProtocol)),
        layout_(request.layout),
        uri_(request.stream_name) {}

  std::string name() const override { return destination_.name; }
  bool is_live() const override { return true; }

  // No row is sent before the other side has accepted the binding.
  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override {
    context_ = &context;
    if (!bound_at_) bound_at_ = position.rows;
    connection_.emplace(context.stop_token(), kSinkGrace).connect(destination_);
    connection_->write(Hello{uri_, position.has_journal ? position.run : 0, 0, layout_.schema()}.encoded());
    const std::string_view answer = connection_->read_answer();
    std::optional<ResumeAck> resuming;
    try {
      if (position.has_journal) resuming = ResumeAck::decode(answer);
    } catch (const Error& error) {
      throw Refused(error.what());
    }
    connection_->listen([this](std::string_view message) {
      confirmed_ = rows_in_ack(message);
      last_progress_ = steady_time();
    });
    can_resend_ = resuming.has_value();
    resumed_at_.reset();
    if (resuming) resumed_at_ = std::min(std::max(resuming->rows.value_or(0), *bound_at_), position.max_rows);
    if (resuming && resuming->rows > position.max_rows)
      context.report_gap(0, fmt::format("the journal is damaged: it lacks {} that the other side has had",
                                        counted(*resuming->rows - position.max_rows, "row")));
    if (resumed_at_ == position.max_rows) announce_start(*resumed_at_);
    return resuming ? std::optional(resumed_at_.value_or(position.max_rows)) : std::nullopt;
  }

  void write(const RowBatch& rows, std::uint64_t first) override {
    if (!can_resend_ && first + rows.size() - 1 <= sent_) return;
    announce_start(first - 1);
    const std::string message = rows_message(layout_, BatchState::entries_of(rows), kNoTime);
    poll();
    if (confirmed_ >= written_) last_progress_ = steady_time();
    sent_ = first + rows.size() - 1;
    written_ += rows.size();
    connection_->write(message);
  }

  void advance(Timestamp clock) override {
    if (resumed_at_) announce_start(*resumed_at_);
    connection_->write(rows_message(layout_, {}, clock.time_since_epoch().count()));
  }

  // The system's buffers would hide a peer that has stopped. Waiting for it here shows the stall in the
  // status.
  void poll() override {
    connection_->poll();
    const auto is_moving = [this] {
      return confirmed_ >= written_ || steady_time() - last_progress_ < kSecond;
    };
    while (!is_moving() && !context_->stop_token().stop_requested()) {
      connection_->wait_until([&] { return is_moving() || context_->stop_token().stop_requested(); });
      connection_->poll();
    }
  }

  void abort() noexcept override {
    connection_.reset();
    const std::uint64_t in_doubt = written_ - std::min(written_, confirmed_);
    written_ = confirmed_ = 0;
    if (in_doubt != 0 && !can_resend_)
      context_->report_gap(in_doubt, fmt::format("{} on the way may be lost", counted(in_doubt, "row")));
  }

  void close() override {
    connection_->wait_until([this] { return confirmed_ >= written_; });
    if (confirmed_ >= written_) connection_->close();
    abort();
  }

 private:
  // The other side waits for the number of the row before the first. That is known only when a row comes, as
  // the journal may have been trimmed.
  void announce_start(std::uint64_t rows_before) {
    if (std::exchange(resumed_at_, std::nullopt)) connection_->write(ack_message(rows_before));
  }

  Destination destination_;
  RowLayout layout_;
  std::string uri_;
  ConnectorContext* context_ = nullptr;
  std::optional<BlockingConnection> connection_;
  /// The stream's count when the binding was made.
  std::optional<std::uint64_t> bound_at_;
  /// Whether both sides have a journal.
  bool can_resend_ = false;
  /// Where this connection resumes, until the other side has been told.
  std::optional<std::uint64_t> resumed_at_;
  /// The number of the last row that a write has begun on. Without journals, no row is sent twice.
  std::uint64_t sent_ = 0;
  /// The rows that this connection has carried, and those that the other side has acknowledged.
  std::uint64_t written_ = 0;
  std::uint64_t confirmed_ = 0;
  /// The steady time of the latest acknowledgement, or of the first write after all had been acknowledged.
  Nanos last_progress_ = 0;
};

}  // namespace

std::unique_ptr<Source> remote_input(const ConnectorRequest& request) {
  return std::make_unique<RemoteInput>(request);
}

std::unique_ptr<Sink> remote_output(const ConnectorRequest& request) {
  return std::make_unique<RemoteOutput>(request);
}

}  // namespace weir::net

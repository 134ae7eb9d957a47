// The `nats` source, which reads rows from a JetStream subject.
#include "connectors/nats/subject_reader.hpp"
#include "connectors/nats/threaded_connector.hpp"

namespace weir::nats {
namespace {

constexpr Nanos kSourceStopPollPeriod = 200 * kMillisecond;

/// Under a journal, a row's StreamOffset has its message's sequence number as `run`, and counts the rows
/// within that message.
class NatsSource final : public ThreadedConnector {
 public:
  NatsSource(SourceSettings settings, const ConnectorRequest& request)
      : ThreadedConnector(settings.name(), request), settings_(std::move(settings)) {}

  std::optional<std::string> deduplication_id() const override { return "nats:" + settings_.subject; }
  void resume(StreamOffset position, const Reopen& /*reopen*/) override { resumed_at_ = position.run; }

 private:
  void run() override {
    SubjectReader reader(settings_, [this](const std::string& what) { report_gap(0, what); }, log());
    const auto [first, is_new_stream] = retry([&] { return reader.start_at(resumed_at_.value_or(0)); });
    if (is_new_stream) report_new_stream();
    begin(first);
    while (!is_stopping() && !channel().is_abandoned()) {
      const std::optional<Incoming> message = next_of(reader);
      if (!message) {
        send();
        continue;
      }
      begin(message->sequence);
      reader.read(*message, [this]() -> Batch& { return batch_with_room(); });
      if (message->pending == 0) send();
    }
  }

  std::optional<Incoming> next_of(SubjectReader& reader) {
    const bool has_rows = !channel().filling().entries().empty();
    try {
      return retry([&] { return reader.next(has_rows ? 0 : kSourceStopPollPeriod); });
    } catch (const SubjectReader::NewStream&) {
      report_new_stream();
      return std::nullopt;
    }
  }

  void report_new_stream() { report_gap(0, "the stream has been made anew, and is read from its start"); }

  void on_end() override { channel().close(EndReason::Interrupted); }

  void begin(std::uint64_t sequence) {
    if (resumed_at_) batch_with_room().add_control_message({ControlMessage::Kind::Start, {sequence, 0}});
  }

  Batch& batch_with_room() {
    if (channel().filling().is_full()) send();
    return channel().filling();
  }

  void send() {
    channel().send();
    for (EventCount::Ticket ticket = event_count().ticket(); channel().is_full() && !is_stopping();
         ticket = event_count().ticket())
      event_count().wait_past(ticket);
  }

  SourceSettings settings_;
  /// The sequence number of the message to resume at, or 0. It is set only under a journal.
  std::optional<std::uint64_t> resumed_at_;
};

}  // namespace

std::shared_ptr<LiveConnector> nats_source(const ConnectorRequest& request) {
  return std::make_shared<NatsSource>(SourceSettings::from(request), request);
}

}  // namespace weir::nats

// The `nats` source, which reads rows from a JetStream subject.

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/health/health.hpp"
#include "base/text.hpp"
#include "connectors/common/pushed_input.hpp"
#include "connectors/nats/gap_detector.hpp"
#include "connectors/nats/nats_connectors.hpp"
#include "connectors/nats/ordered_consumer.hpp"
#include "connectors/nats/source_offset.hpp"
#include "connectors/nats/subjects.hpp"

namespace weir::nats {
namespace {

constexpr Nanos kReadWait = 100 * kMillisecond;

std::string durable_name(const ConnectorRequest& request, const std::string& subject) {
  const Setting* name = request.settings.find("consumer");
  if (name == nullptr)
    return fmt::format("weir-{:016x}", Fingerprint().add(request.stream_name).add(subject).value());
  if (name->text.empty() ||
      lower_case(name->text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
    fail_at(name->where, "a consumer's name has only letters, digits, _ and -");
  return name->text;
}

/// Sets an offset before and after each message. The one before names the message, so that the rows which the
/// journal has of it are dropped only if that very message comes again.
class NatsSource final : public Source {
 public:
  explicit NatsSource(const ConnectorRequest& request)
      : servers_(Servers::from(*request.settings.find("nats"), request.settings, request.folder)),
        subject_(subject_of(request.settings, Wildcards::Allowed)),
        durable_(durable_name(request, subject_)),
        decoder_(format_of(request.settings, request.registry, "jsonl"), request, subject_) {
    request.allow(Servers::with_connection_keys({"subject", "start", "consumer"}));
    const Setting* start = request.settings.find("start");
    starts_at_end_ = start != nullptr && start->one_of({"first", "new"}) == "new";
  }

  std::string name() const override { return servers_.name + "/" + subject_; }
  std::optional<std::string> id() const override { return "nats:" + subject_; }
  bool is_live() const override { return true; }

  void open(ConnectorContext& context, const Offsets& offsets) override {
    context_ = &context;
    link_ = std::make_unique<Link>(servers_);
    if (!offsets.of().empty()) link_->offset = link_->committed = SourceOffset::decode(offsets.of());
    attach();
  }

  bool read(RowBatch& rows) override {
    Link& link = *link_;
    has_reported_gap_ = false;
    for (Nanos wait = kReadWait; !link.message || finish_message(rows); wait = 0) {
      if (!link.consumer || !link.consumer->is_attached()) attach();
      announce_offset(rows);
      if (!link.consumer) break;
      link.message = link.consumer->next(wait);
      if (link.message) {
        start_message(rows);
        continue;
      }
      if (wait != 0 && link.consumer->is_attached()) on_idle();
      break;
    }
    acknowledge();
    return true;
  }

  void commit(const Offsets& offsets) override {
    if (!offsets.of().empty()) link_->committed = SourceOffset::decode(offsets.of());
    acknowledge();
  }

  void abort() noexcept override { link_.reset(); }
  void close() override { link_.reset(); }

 private:
  /// All that lasts from `open` to `abort` or `close`.
  struct Link {
    explicit Link(const Servers& servers) : connection(servers) {}

    Connection connection;
    JetStream jet_stream{connection};
    std::string stream;
    std::string filter;
    std::optional<OrderedConsumer> consumer;
    std::optional<GapDetector> gaps;

    std::optional<SourceOffset> offset;
    std::optional<SourceOffset> committed;
    /// Whether the offset has moved with no message, and whether a break in the stream's history moved it.
    bool has_moved = false;
    bool has_broken = false;
    /// After a break, messages up to this time are repeats, as from a new leader that had lagged.
    Nanos repeats_until = 0;
    /// The message that is being decoded.
    std::optional<Incoming> message;

    /// Steady times: of the next look at an idle stream, and since when it has held a message back.
    Nanos next_look = 0;
    std::optional<Nanos> stuck_since;
  };

  SourceOffset first_offset(const StreamState& stream) {
    if (starts_at_end_ && stream.retention == StreamState::Retention::WorkQueue)
      throw Refused(
          fmt::format("start = \"new\" would discard what waits in the work queue {}", link_->stream));
    if (starts_at_end_ || stream.first == 0 || stream.first > stream.last)
      return {.sequence = stream.last, .time = std::max(stream.last_time, stream.created)};
    // What the stream had lost before the first start is no gap.
    if (stream.deleted != 0) holes_until_ = stream.last;
    const std::uint64_t floor =
        stream.is_consumed()
            ? link_->jet_stream.durable_consumer(link_->stream, link_->filter, durable_).ack_floor
            : 0;
    if (floor >= stream.first && floor <= stream.last) return {.sequence = floor};
    return {.sequence = stream.first - 1, .time = std::max<Nanos>(stream.first_time - 1, 0)};
  }

  /// Returns false, and moves the offset, if the stream no longer continues from it.
  bool check_history(const StreamState& stream) {
    Link& link = *link_;
    const auto resumed = offset_after_break(link.jet_stream, stream, link.filter, *link.offset);
    if (!resumed) return true;
    link.offset = resumed;
    link.repeats_until = resumed->time;
    link.has_moved = link.has_broken = true;
    link.consumer.reset();
    holes_until_ = 0;
    return false;
  }

  void attach() {
    Link& link = *link_;
    link.consumer.reset();
    link.stream = link.jet_stream.stream_of(subject_);
    StreamState stream = link.jet_stream.state_of(link.stream);
    link.filter = stored_subject(stream, subject_);
    link.has_moved |= !link.offset;
    link.offset ? void(check_history(stream)) : void(link.offset = first_offset(stream));

    const bool is_durable = stream.is_consumed();
    link.consumer.emplace(link.jet_stream, link.stream, link.filter, link.offset->last_read(),
                          is_durable ? durable_ : "");
    const bool is_new = link.consumer->attach().is_new;
    // The stream may have been replaced just before the consumer was made. By the time of this reply, the
    // server has also refused a pull that it forbids.
    stream = link.jet_stream.state_of(link.stream);
    link.connection.check_permitted(kPullSubject);
    if (!check_history(stream)) return;
    const std::uint64_t held_after = !is_durable ? UINT64_MAX : is_new ? stream.last : 0;
    link.gaps.emplace(link.jet_stream, std::move(stream), subject_, held_after);
    acknowledge();
  }

  void announce_offset(RowBatch& rows) {
    if (std::exchange(link_->has_broken, false))
      context_->report_gap(0,
                           "the stream has been made anew, or has lost its latest messages; the source goes "
                           "on with those stored since");
    if (std::exchange(link_->has_moved, false)) rows.start_part("", link_->offset->encoded());
  }

  void check_for_gap(std::uint64_t next, std::uint64_t pending) {
    const std::uint64_t after = std::max(link_->offset->last_read(), holes_until_);
    if (link_->gaps->has_lost(after, next, pending) && !std::exchange(has_reported_gap_, true))
      context_->report_gap(0, fmt::format("the stream {} no longer has all its messages from {} to {}",
                                          link_->stream, after + 1, next - 1));
  }

  void start_message(RowBatch& rows) {
    Link& link = *link_;
    const Incoming& message = *link.message;
    if (std::exchange(link.stuck_since, std::nullopt)) context_->report_recovery();
    check_for_gap(message.sequence, message.pending);
    SourceOffset& offset = *link.offset;
    if (offset.is_read || offset.sequence != message.sequence)
      offset = {message.sequence, offset.generation, std::max(message.time, link.repeats_until),
                /*is_read=*/false};
    rows.start_part("", offset.encoded());
    decoder_.start(message.time > link.repeats_until ? std::string_view(message.bytes) : "",
                   message.sequence);
  }

  /// Decodes more of the message. Returns whether to go on with another.
  bool finish_message(RowBatch& rows) {
    Link& link = *link_;
    if (decoder_.decode(rows)) return false;
    link.offset->time = std::max(link.offset->time, link.message->time);
    link.offset->is_read = true;
    rows.set_offset(link.offset->encoded());
    return std::exchange(link.message, std::nullopt)->pending != 0 && !rows.is_full();
  }

  // Moves the offset past other subjects' messages, whose later removal would otherwise look like a loss.
  void on_idle() {
    Link& link = *link_;
    link.gaps->on_idle();
    const Nanos now = steady_time();
    if (now < link.next_look) return;
    link.next_look = now + kSecond;
    const StreamState stream = link.jet_stream.state_of(link.stream);
    const std::uint64_t last_read = link.offset->last_read();
    const auto next = stream.last > last_read
                          ? link.jet_stream.first_after(link.stream, link.filter, last_read)
                          : std::nullopt;
    if (next) {
      link.stuck_since = link.stuck_since.value_or(now);
      if (now - *link.stuck_since >= kMaxStall)
        context_->report_failure(fmt::format("JetStream does not deliver the message {}", next->sequence));
      return;
    }
    if (std::exchange(link.stuck_since, std::nullopt)) context_->report_recovery();
    if (stream.last == last_read || !check_history(stream) || stream.last < last_read) return;
    check_for_gap(stream.last + 1, 0);
    link.offset = {stream.last, link.offset->generation, std::max(link.offset->time, stream.last_time)};
    link.has_moved = true;
  }

  void acknowledge() {
    Link& link = *link_;
    if (link.consumer && link.committed && link.committed->generation == link.offset->generation)
      link.consumer->acknowledge(link.committed->last_read());
  }

  Servers servers_;
  std::string subject_;
  std::string durable_;
  MessageDecoder decoder_;
  bool starts_at_end_ = false;

  ConnectorContext* context_ = nullptr;
  std::unique_ptr<Link> link_;
  /// Messages up to this one are not missed.
  std::uint64_t holes_until_ = 0;
  /// A call of `read` reports one gap at most, as a stream can have a hole after each message.
  bool has_reported_gap_ = false;
};

}  // namespace

std::unique_ptr<Source> nats_source(const ConnectorRequest& request) {
  return std::make_unique<NatsSource>(request);
}

}  // namespace weir::nats

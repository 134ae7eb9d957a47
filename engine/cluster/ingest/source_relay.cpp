#include "cluster/ingest/source_relay.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/time/clocks.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

constexpr Nanos kMaxRelayRound = 100 * kMillisecond;
/// A serial is the generation, and then this many bits of a sequence number. So serials still rise when the
/// source's stream has been made anew.
constexpr unsigned kSequenceBits = 48;

const std::string& path_of(const PartitionedProject& project, const PartitionedProject::Source& source) {
  return project.plan().streams[project.plan().inputs[source.input].stream].path;
}

Offsets offsets_at(RowNumber position) {
  if (position.serial == 0) return {};
  const nats::SourceOffset offset{position.serial % (std::uint64_t{1} << kSequenceBits) - 1,
                                  position.serial >> kSequenceBits, static_cast<Nanos>(position.row)};
  return {{{"", {offset.encoded()}}}};
}

}  // namespace

std::string SourceRelay::series_of_position(const PartitionedProject& project,
                                            const PartitionedProject::Source& source) {
  return fmt::format("position:{}:{}", path_of(project, source), source.subject);
}

SourceRelay::SourceRelay(const PartitionedProject& project, const PartitionedProject::Source& source,
                         RowNumber position, nats::Connection& connection)
    : project_(project),
      source_(source),
      source_health_(project.new_link(source.connector->name(), ConnectorStatus::Kind::Source,
                                      path_of(project, source))),
      retrier_(project.new_link("the rows from " + source.connector->name(), ConnectorStatus::Kind::Cluster,
                                path_of(project, source)),
               stop_.get_token()),
      jet_stream_(connection),
      partitioner_(project, connection, retrier_),
      series_{fmt::format("source:{}:{}", path_of(project, source), source.subject)},
      descriptor_{.input = path_of(project, source),
                  .name = source.subject,
                  .layout = input_layout(project.plan(), source.input)},
      reached_(position),
      stored_(position),
      driver_(source.connector,
              BatchState::handle(descriptor_.layout, stored_time_column(project.plan(), source.input),
                                 source.subject),
              offsets_at(position), source_health_),
      channel_(driver_.connect(kJournalledChannels, waker_)),
      thread_(start_thread([this] { run(); })) {
  driver_thread_ = driver_.start([this](const std::exception_ptr& failure) {
    if (failure) source_health_->log(Log::Level::Error, message_of(failure));
  });
}

SourceRelay::~SourceRelay() {
  stop_.request_stop();
  driver_.stop();
}

std::string SourceRelay::current_error() const {
  for (Health* health : {source_health_.get(), &retrier_.health()}) {
    if (const ConnectorStatus link = health->status(); !link.reason.empty())
      return fmt::format("{}: {}", link.peer, link.reason);
  }
  return {};
}

void SourceRelay::store() {
  partitioner_.flush();
  if (reached_ == stored_) return;
  std::string message = InputHeader{wall_time()}.encoded();
  BinaryWriter out(message);
  InputPart{.series = series_of_position(project_, source_), .first = reached_, .events = ""}.write(out);
  retrier_([&] { jet_stream_.publish({project_.input_subject("0"), message}); });
  stored_ = reached_;
}

void SourceRelay::on_offset(const nats::SourceOffset& offset) {
  const std::uint64_t serial = (offset.generation << kSequenceBits) + offset.sequence;
  if (offset.is_read) {
    reached_ = {serial + 1, static_cast<std::uint64_t>(offset.time)};
    // The next relay must start where this one has, and in no earlier generation than any row has.
    if (stored_.serial == 0 || offset.generation != stored_.serial >> kSequenceBits) store();
  } else if (std::exchange(series_.serial, serial) == serial) {
    // The source has reconnected, and gives this message again from its first row.
    partitioner_.flush();
    series_.next.clear();
  }
}

void SourceRelay::relay(const Batch& batch) {
  for (const Batch::Entry& entry : batch.entries()) {
    if (!entry.is_control_message) {
      partitioner_.add(series_, source_.input, descriptor_, entry);
    } else if (const std::string_view offset = control_message_in(entry).text; !offset.empty()) {
      on_offset(nats::SourceOffset::decode(offset));
    }
  }
}

void SourceRelay::run() {
  name_this_thread("relay");
  Health& health = retrier_.health();
  health.report_running();
  try {
    for (bool has_ended = false; !has_ended;) {
      const EventCount::Ticket ticket = waker_->ticket();
      bool is_idle = false;
      for (const Nanos end = steady_time() + kMaxRelayRound; !is_idle && steady_time() < end;) {
        Channel::Poll polled = channel_->receive();
        has_ended = polled.end_reason != EndReason::None;
        is_idle = !polled.batch;
        if (is_idle) continue;
        relay(*polled.batch);
        channel_->release(std::move(polled.batch));
      }
      store();
      channel_->confirm();
      if (is_idle && !has_ended) waker_->wait_past(ticket);
    }
  } catch (...) {
    if (!stop_.stop_requested()) {
      health.report_failure(message_of(std::current_exception()));
      health.log(Log::Level::Error, message_of(std::current_exception()));
    }
  }
  channel_->abandon();
}

}  // namespace weir::cluster

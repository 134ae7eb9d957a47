#include "cluster/ingest/source_relay.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "runtime/thread.hpp"
#include "runtime/wall_clock.hpp"

namespace weir::cluster {
namespace {

constexpr Nanos kRelayStopPollPeriod = 100 * kMillisecond;

const std::string& path_of(const PartitionedProject& project, const PartitionedProject::Source& source) {
  return project.plan().streams[project.plan().inputs[source.input].stream].path;
}

}  // namespace

std::string SourceRelay::series_of_position(const PartitionedProject& project,
                                            const PartitionedProject::Source& source) {
  return fmt::format("position:{}:{}", path_of(project, source), source.settings.subject);
}

SourceRelay::SourceRelay(const PartitionedProject& project, const PartitionedProject::Source& source,
                         std::uint64_t position, nats::Connection& connection, Log& log)
    : project_(project),
      source_(source),
      name_(fmt::format("{} ({})", source.settings.name(), path_of(project, source))),
      log_(log),
      retrier_(name_, log, stop_.get_token()),
      jet_stream_(connection),
      partitioner_(project, connection, retrier_),
      series_{fmt::format("source:{}:{}", path_of(project, source), source.settings.subject)},
      descriptor_{.input = path_of(project, source),
                  .name = source.settings.subject,
                  .layout = source.settings.target.layout},
      thread_(start_thread([this, position] {
        try {
          run(position);
        } catch (...) {
          if (stop_.stop_requested()) return;
          failure_ = fmt::format("{}: {}", name_, message_of(std::current_exception()));
          has_failed_ = true;
          log_.error(failure_);
        }
      })) {}

void SourceRelay::save_position(std::uint64_t position) {
  std::string message = InputHeader{wall_time()}.encoded();
  BinaryWriter out(message);
  InputPart{.series = series_of_position(project_, source_), .first = {position, 0}, .events = ""}.write(out);
  retrier_([&] { jet_stream_.publish({project_.input_subject("0"), message}); });
}

void SourceRelay::relay(const nats::Incoming& message, nats::SubjectReader& reader) {
  series_.serial = message.sequence;
  const auto dispatch = [this] {
    for (const Batch::Entry& entry : rows_.entries())
      partitioner_.add(series_, source_.input, descriptor_, entry);
    rows_.clear();
  };
  reader.read(message, [&]() -> Batch& {
    if (rows_.is_full()) dispatch();
    return rows_;
  });
  dispatch();
}

void SourceRelay::run(std::uint64_t position) {
  name_this_thread("nats");
  nats::SubjectReader reader(
      source_.settings,
      [this](const std::string& what) { log_.warning(fmt::format("{}: there is a gap: {}", name_, what)); },
      log_);
  const auto [first, is_new_stream] = retrier_([&] { return reader.start_at(position); });
  if (is_new_stream)
    throw Error(
        "the stream has been made anew, so its messages would pass for repeats; give the source another "
        "subject");
  Nanos next_save = 0;
  for (std::uint64_t reached = first; !stop_.stop_requested();) {
    if (reached != position && nats::steady_time() >= next_save) {
      save_position(position = reached);
      next_save = nats::steady_time() + kSecond;
    }
    const Nanos end = nats::steady_time() + kRelayStopPollPeriod;
    for (Nanos timeout = kRelayStopPollPeriod; nats::steady_time() < end; timeout = 0) {
      const std::optional<nats::Incoming> message = retrier_([&] { return reader.next(timeout); });
      if (!message) break;
      relay(*message, reader);
      reached = message->sequence + 1;
    }
    partitioner_.flush();
  }
}

}  // namespace weir::cluster

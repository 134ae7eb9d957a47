#include "cluster/partition/commit_log_reader.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "cluster/partition/commit_log.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

constexpr Nanos kReaderStopPollPeriod = 200 * kMillisecond;
constexpr Nanos kReaderDrainTimeout = 3 * kSecond;

}  // namespace

CommitLogReader::CommitLogReader(const PartitionedProject& project, std::size_t partition,
                                 std::uint64_t after, Worker& output_worker, nats::Connection& connection)
    : stream_(project.log_stream(partition)),
      subject_(project.log_subject(partition, kOutputs)),
      retrier_(project.new_link(
                   fmt::format("the outputs of partition {} of project '{}'", partition, project.name())),
               stop_.get_token()),
      jet_stream_(connection),
      consumer_(jet_stream_, stream_, subject_, after),
      channel_(std::make_shared<Channel>(ChannelSize{}, waker_, output_worker.waker())),
      position_(after) {
  std::vector<InputRoute> routes(project.plan().streams.size());
  for (plan::StreamId id = 0; id < routes.size(); ++id) {
    routes[id].bypass = [id](Executor& executor, const InputRow& row) {
      executor.forward_row(id, row.row, row.time, row.claimed_time);
    };
    layouts_.push_back(output_worker.code()->executor().graph().stream(id).layout());
  }
  output_worker.add_input({.channel = channel_, .routes = std::move(routes), .starts_live = true});
  thread_ = start_thread([this] { run(); });
}

void CommitLogReader::emit(const nats::Incoming& message) {
  const OutputRows record = read_outputs(message.bytes, stream_, jet_stream_, retrier_);
  if (rows_so_far_ && record.before != rows_so_far_)
    retrier_.health().report_gap(record.before - std::min(record.before, *rows_so_far_),
                                 fmt::format("row {} follows row {}", record.before + 1, *rows_so_far_));
  rows_so_far_ = record.before + record.count;
  position_ = message.sequence;
  Batch& batch = channel_->filling();
  for (const auto& [stream, time, claimed_time, bytes] : record.rows(layouts_, batch.arena()))
    batch.add({bytes, time, claimed_time, static_cast<std::uint32_t>(stream)});
  channel_->send();
}

void CommitLogReader::emit_next() {
  if (const EventCount::Ticket ticket = waker_->ticket(); channel_->is_full())
    return waker_->wait_past(ticket, wall_time() + kReaderStopPollPeriod);
  if (const auto message = retrier_([&] { return consumer_.next(kReaderStopPollPeriod); })) emit(*message);
}

void CommitLogReader::run() {
  name_this_thread("tail");
  try {
    while (!stop_.stop_requested()) emit_next();
    const Nanos deadline = steady_time() + kReaderDrainTimeout;
    const std::optional<nats::Stored> last = jet_stream_.last_of(stream_, subject_);
    while (last && position_ < last->sequence && steady_time() < deadline) emit_next();
  } catch (...) {
    const std::string failure = message_of(std::current_exception());
    retrier_.health().log(stop_.stop_requested() ? Log::Level::Debug : Log::Level::Error, failure);
    if (!stop_.stop_requested()) retrier_.health().report_failure(failure);
  }
  channel_->close(EndReason::Interrupted);
}

}  // namespace weir::cluster

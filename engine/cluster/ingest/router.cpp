#include "cluster/ingest/router.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/hash.hpp"
#include "base/random_id.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

constexpr int kBatchesInRound = 32;
constexpr Nanos kProbePeriod = kSecond;
const std::string kStopping = "the daemon is stopping";

}  // namespace

Router::Router(const PartitionedProject& project, nats::Connection& connection)
    : project_(project),
      retrier_(project.new_link(fmt::format("the rows for project '{}'", project.name())), stop_.get_token(),
               project.cluster.timeout),
      jet_stream_(connection),
      partitioner_(project, connection, retrier_),
      claims_(project, connection, retrier_),
      own_series_{.name = fmt::format("daemon:{:016x}", random_id()), .expires = true},
      thread_(start_thread([this] { run(); })) {}

void Router::add(InputChannel channel, plan::InputId input, std::optional<std::string> key) {
  Client client{std::move(channel), input};
  if (key) client.keyed.emplace(input, std::move(*key), client.routes.front().source.layout);
  const std::scoped_lock lock(mutex_);
  if (has_stopped_) return end(client, kStopping);
  added_.push_back(std::move(client));
  waker_->wake();
}

void Router::stop() {
  stop_.request_stop();
  waker_->wake();
  thread_ = {};
}

void Router::end(Client& client, std::string failure) {
  client.channel->abandon();
  PublishAck& ack = client.ack;
  ack.counts() = client.confirmed;
  ack.is_complete = failure.empty();
  ack.failure = std::move(failure);
  client.on_end(ack);
}

void Router::dispatch(const Batch::Entry& entry, Client& client) {
  const SourceDescriptor& descriptor = client.routes.front().source;
  if (client.keyed && client.series.name.empty()) {
    // Partitions store this name, so its form, with the hash of the first row, must not change.
    std::string first_row;
    BinaryWriter(first_row).row(descriptor.layout.columns(), entry.row);
    client.series = {.name = fmt::format("key:{}:{:016x}:{}", client.input,
                                         Fingerprint().add(first_row).value(), client.keyed->key()),
                     .expires = true};
  }
  const Rejection* rejection =
      partitioner_.add(client.keyed ? client.series : own_series_, client.input, descriptor, entry);
  if (rejection == nullptr) {
    ++client.ack.accepted;
  } else {
    client.ack.add_reject(entry.origin != nullptr ? entry.origin->source : descriptor.name, *rejection);
  }
}

bool Router::take_rows(Client& client) {
  const auto release = [&] {
    client.has_more_blocks =
        client.keyed->release(claims_, [&](const Batch::Entry& entry) { dispatch(entry, client); });
    client.ack.is_conflict = client.keyed->is_conflict();
  };
  if (client.has_more_blocks) {
    release();
    return true;
  }
  int taken = 0;
  for (; taken < kBatchesInRound; ++taken) {
    Channel::Poll polled = client.channel->receive();
    client.has_ended = polled.end_reason != EndReason::None;
    if (!polled.batch) break;
    for (const Batch::Entry& entry : polled.batch->entries())
      client.keyed ? client.keyed->add(entry) : dispatch(entry, client);
    client.channel->release(std::move(polled.batch));
  }
  if (client.keyed) release();
  return taken != 0 || client.has_more_blocks;
}

bool Router::run_round() {
  bool has_rows = false;
  std::string failure;
  try {
    try {
      for (Client& client : clients_) has_rows |= take_rows(client);
      partitioner_.flush();
    } catch (const Unavailable& error) {
      if (!stop_.stop_requested()) retrier_.health().report_retry(error);
      throw;
    }
  } catch (...) {
    has_rows = true;
    partitioner_.discard();
    failure = fmt::format(
        "the cluster cannot store rows now: {}. Rows that are not counted here may be stored all the "
        "same; a retry with the same Idempotency-Key repeats none",
        message_of(std::current_exception()));
  }
  for (auto client = clients_.begin(); client != clients_.end();) {
    if (failure.empty()) client->confirmed = client->ack.counts();
    const bool ends = (client->has_ended && !client->has_more_blocks) || !failure.empty();
    if (ends) end(*client, failure);
    client = ends ? clients_.erase(client) : std::next(client);
  }
  return has_rows;
}

void Router::probe() try {
  jet_stream_.state_of(project_.input_stream());
  retrier_.health().report_running();
} catch (const Unavailable& error) {
  retrier_.health().report_retry(error);
}

void Router::run() {
  retrier_.health().report_running();
  name_this_thread(project_.name() + " router");
  for (bool is_last = false; !is_last;) {
    const EventCount::Ticket ticket = waker_->ticket();
    is_last = stop_.stop_requested();
    {
      const std::scoped_lock lock(mutex_);
      clients_.splice(clients_.end(), added_);
      has_stopped_ = is_last;
    }
    if (run_round() || is_last) continue;
    waker_->wait_past(ticket, wall_time() + kProbePeriod);
    if (!waker_->was_woken_since(ticket)) probe();
  }
  for (Client& client : clients_) end(client, kStopping);
}

}  // namespace weir::cluster

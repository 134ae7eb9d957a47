#include "cluster/router.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/hash.hpp"
#include "base/random_id.hpp"
#include "runtime/entry_copy.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

constexpr int kBatchesInRound = 32;
// Where a keyed request's blocks end. All daemons must agree on it, so it is part of the cluster's format.
constexpr std::size_t kRowsInBlock = 16'384;
constexpr std::size_t kTextBytesInBlock = std::size_t{4} << 20U;
const std::string kStopping = "the daemon is stopping";

}  // namespace

Router::Router(const Project& project, nats::Connection& connection, Log& log)
    : project_(project),
      retrier_(fmt::format("the rows for project '{}'", project.name()), log, stop_.get_token(),
               project.cluster.timeout),
      dispatcher_(project, connection, retrier_),
      claims_(project, connection, retrier_),
      own_series_{fmt::format("daemon:{:016x}", random_id()), true},
      thread_(start_thread([this] { run(); })) {}

void Router::add(InputChannel channel, plan::InputId input, std::optional<std::string> key) {
  Client client{std::move(channel), input, std::move(key)};
  if (client.key) client.digest.emplace(client.by_binding.front().way.layout);
  const std::scoped_lock lock(mutex_);
  if (has_stopped_) return end(client, kStopping);
  added_.push_back(std::move(client));
  bell_->ring();
}

void Router::stop() {
  stop_.request_stop();
  bell_->ring();
  thread_ = {};
}

void Router::end(Client& client, std::string failure) {
  client.channel->abandon();
  Receipt& receipt = client.receipt;
  receipt.counts() = client.confirmed;
  receipt.is_complete = failure.empty();
  receipt.failure = std::move(failure);
  client.on_end(receipt);
}

void Router::take_keyed(const Batch::Entry& entry, Client& client) {
  if (client.receipt.is_conflict) return;
  if (entry.is_notice) {
    if (entry.notice().kind == Notice::Kind::Whole) send_block(client, true);
    return;
  }
  const RowLayout& layout = client.by_binding.front().way.layout;
  add_copy(entry, layout, client.block);
  client.digest->add(entry.row);
  for (const Place& place : layout.strings())
    client.block_bytes += place.is_null(entry.row) ? 0 : place.load<Text>(entry.row).size;
  if (client.block.entries().size() == kRowsInBlock || client.block_bytes >= kTextBytesInBlock)
    send_block(client, false);
}

void Router::send_block(Client& client, bool is_last) {
  std::string digest;
  BinaryWriter out(digest);
  for (const std::uint64_t number :
       {kFormat, std::uint64_t{is_last ? 1U : 0U}, client.block.entries().size()})
    out.number(number);
  out.text(client.digest->bytes());
  if (claims_.claim(client.input, *client.key, client.claimed_blocks++, digest)) {
    for (const Batch::Entry& entry : client.block.entries()) dispatch(entry, client);
  } else {
    client.receipt.is_conflict = true;
  }
  client.block.clear();
  client.block_bytes = 0;
}

void Router::dispatch(const Batch::Entry& entry, Client& client) {
  const journal::Way& way = client.by_binding.front().way;
  if (client.key && client.series.name.empty()) {
    // Partitions have stored this name, which has a hash of the first row.
    std::string first_row;
    BinaryWriter(first_row).row(way.layout.columns(), entry.row);
    client.series = {
        fmt::format("key:{}:{:016x}:{}", client.input, Fingerprint().add(first_row).value(), *client.key),
        true};
  }
  const Rejection* rejection =
      dispatcher_.add(client.key ? client.series : own_series_, client.input, way, entry);
  if (rejection == nullptr) {
    ++client.receipt.accepted;
  } else {
    client.receipt.add_reject(entry.origin != nullptr ? entry.origin->source : way.name, *rejection);
  }
}

bool Router::take_rows(Client& client) {
  for (int taken = 0; taken < kBatchesInRound; ++taken) {
    Channel::News news = client.channel->receive();
    client.has_ended = news.ending != Ending::None;
    if (!news.batch) return taken != 0;
    for (const Batch::Entry& entry : news.batch->entries())
      client.key ? take_keyed(entry, client) : dispatch(entry, client);
    client.channel->release(std::move(news.batch));
  }
  return true;
}

bool Router::run_round() {
  bool has_rows = false;
  std::string failure;
  try {
    for (Client& client : clients_) has_rows |= take_rows(client);
    dispatcher_.flush();
  } catch (...) {
    has_rows = true;
    dispatcher_.discard();
    failure = fmt::format(
        "the cluster cannot store rows now: {}. Rows that are not counted here may be stored all the "
        "same; a retry with the same Idempotency-Key repeats none",
        message_of(std::current_exception()));
  }
  for (auto client = clients_.begin(); client != clients_.end();) {
    if (failure.empty()) client->confirmed = client->receipt.counts();
    const bool ends = client->has_ended || !failure.empty();
    if (ends) end(*client, failure);
    client = ends ? clients_.erase(client) : std::next(client);
  }
  return has_rows;
}

void Router::run() {
  name_this_thread(project_.name() + " router");
  for (bool is_last = false; !is_last;) {
    const Doorbell::Ticket ticket = bell_->ticket();
    is_last = stop_.stop_requested();
    {
      const std::scoped_lock lock(mutex_);
      clients_.splice(clients_.end(), added_);
      has_stopped_ = is_last;
    }
    if (!run_round() && !is_last) bell_->wait_past(ticket);
  }
  for (Client& client : clients_) end(client, kStopping);
}

}  // namespace weir::cluster

#include "connectors/nats/connection.hpp"

#include <fmt/core.h>
#include <nats/nats.h>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "connectors/nats/connection_closer.hpp"
#include "connectors/nats/tls_trust.hpp"

namespace weir::nats {
namespace {

// In milliseconds.
constexpr std::int64_t kConnectTimeout = 2000;
constexpr std::int64_t kReconnectWait = 250;
constexpr std::int64_t kPingInterval = 1500;
constexpr std::int64_t kWriteDeadline = 5000;
constexpr int kMaxUnansweredPings = 3;

void check(natsStatus status) {
  if (status == NATS_OK) return;
  natsStatus latest = NATS_OK;
  std::string_view detail = nats_GetLastError(&latest);
  // Strip the location in libnats' source, with which the text starts.
  if (const std::size_t end = detail.find("): "); end != std::string_view::npos)
    detail.remove_prefix(end + 3);
  const bool is_permanent = status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR ||
                            status == NATS_SECURE_CONNECTION_WANTED ||
                            status == NATS_SECURE_CONNECTION_REQUIRED || status == NATS_MAX_PAYLOAD;
  throw NatsError(printable(latest == status && !detail.empty() ? detail : natsStatus_GetText(status)),
                  NatsError::kNone, is_permanent);
}

void set_access(natsOptions* options, const Servers& servers) {
  if (!servers.user.empty())
    check(natsOptions_SetUserInfo(options, servers.user.c_str(), servers.password.c_str()));
  if (!servers.token.empty()) check(natsOptions_SetToken(options, servers.token.c_str()));
  if (!servers.credentials.empty())
    check(natsOptions_SetUserCredentialsFromFiles(options, servers.credentials.c_str(), nullptr));
  // Otherwise libnats would also log in to any other server that the listed ones advertise.
  if (servers.must_stay_on_loopback) check(natsOptions_SetIgnoreDiscoveredServers(options, true));
  if (!servers.tls_ca.empty()) {
    without_system_trust([&] { check(natsOptions_SetSecure(options, true)); });
    check(natsOptions_LoadCATrustedCertificates(options, servers.tls_ca.c_str()));
  } else if (servers.has_tls) {
    check(natsOptions_SetSecure(options, true));
  }
  if (!servers.tls_cert.empty())
    check(natsOptions_LoadCertificatesChain(options, servers.tls_cert.c_str(), servers.tls_key.c_str()));
}

natsConnection* connect_to(const Servers& servers) {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options));
  const std::unique_ptr<natsOptions, decltype(&natsOptions_Destroy)> owner(options, natsOptions_Destroy);
  std::vector<const char*> urls;
  for (const std::string& url : servers.urls) urls.push_back(url.c_str());
  check(natsOptions_SetServers(options, urls.data(), static_cast<int>(urls.size())));
  check(natsOptions_SetName(options, "weir"));
  check(natsOptions_SetTimeout(options, kConnectTimeout));
  check(natsOptions_SetMaxReconnect(options, -1));
  check(natsOptions_SetReconnectWait(options, kReconnectWait));
  check(natsOptions_SetPingInterval(options, kPingInterval));
  check(natsOptions_SetMaxPingsOut(options, kMaxUnansweredPings));
  check(natsOptions_SetWriteDeadline(options, kWriteDeadline));
  // Otherwise libnats delays each message by a millisecond, to batch it with others.
  check(natsOptions_SetSendAsap(options, true));
  // Otherwise libnats prints asynchronous errors. `check_permitted` looks for those that matter.
  check(natsOptions_SetErrorHandler(
      options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr));
  set_access(options, servers);
  natsConnection* connection = nullptr;
  check(natsConnection_Connect(&connection, options));
  return connection;
}

using Message = std::unique_ptr<natsMsg, decltype(&natsMsg_Destroy)>;

Incoming contents_of(const Message& message) {
  Incoming incoming{
      natsMsg_GetSubject(message.get()),
      {natsMsg_GetData(message.get()), static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))}};
  if (natsMsg_GetReply(message.get()) == nullptr) {
    const char* text = nullptr;
    if (natsMsgHeader_Get(message.get(), "Status", &text) == NATS_OK) incoming.status = text;
    if (natsMsgHeader_Get(message.get(), "Description", &text) == NATS_OK) incoming.bytes = text;
  } else if (jsMsgMetaData* metadata = nullptr; natsMsg_GetMetaData(&metadata, message.get()) == NATS_OK) {
    incoming.sequence = metadata->Sequence.Stream;
    incoming.delivery = metadata->Sequence.Consumer;
    incoming.time = metadata->Timestamp;
    incoming.pending = metadata->NumPending;
    jsMsgMetaData_Destroy(metadata);
  }
  return incoming;
}

}  // namespace

std::size_t Outgoing::size() const {
  std::size_t size = bytes.size() + (headers.empty() ? 0 : std::string_view("NATS/1.0\r\n\r\n").size());
  for (const auto& [name, value] : headers)
    size += name.size() + value.size() + std::string_view(": \r\n").size();
  return size;
}

Connection::Handle Connection::handle() {
  const std::scoped_lock lock(mutex_);
  try {
    if (!handle_ || natsConnection_IsClosed(handle_.get())) {
      handle_.reset(connect_to(servers_), ConnectionCloser());
      ++handles_made_;
    }
  } catch (const NatsError& error) {
    throw NatsError(fmt::format("cannot connect to {}: {}", servers_.name, error.what()), error.code,
                    error.is_lasting());
  }
  // While disconnected, libnats would buffer what is published, and send it after the caller has given up.
  if (natsConnection_Status(handle_.get()) != NATS_CONN_STATUS_CONNECTED)
    throw NatsError(fmt::format("the connection to {} is lost", servers_.name));
  return handle_;
}

void Connection::publish(const Outgoing& message, const std::string& reply_to) {
  natsMsg* made = nullptr;
  check(natsMsg_Create(&made, message.subject.c_str(), reply_to.empty() ? nullptr : reply_to.c_str(),
                       message.bytes.data(), static_cast<int>(message.bytes.size())));
  const Message owner(made, natsMsg_Destroy);
  for (const auto& [name, value] : message.headers)
    check(natsMsgHeader_Set(made, name.c_str(), value.c_str()));
  check(natsConnection_PublishMsg(handle().get(), made));
}

std::size_t Connection::max_message_size() { return natsConnection_GetMaxPayload(handle().get()); }

std::uint64_t Connection::generation() {
  const std::uint64_t reconnects = counts_of(handle().get()).reconnects;
  const std::scoped_lock lock(mutex_);
  return (handles_made_ << 32U) + reconnects;
}

void Connection::check_permitted(std::string_view subject) {
  // libnats cuts a long error short.
  constexpr std::size_t kComparedBytes = 128;
  const std::scoped_lock lock(mutex_);
  const char* last_error = nullptr;
  if (!handle_ || natsConnection_GetLastError(handle_.get(), &last_error) != NATS_NOT_PERMITTED) return;
  const std::string error = last_error;
  if (error.find("for Subscription") == std::string::npos &&
      error.find(fmt::format("\"{}", subject.substr(0, kComparedBytes))) == std::string::npos)
    return;
  // A connection never forgets its last error, nor asks again for a subscription that was refused.
  handle_.reset();
  throw NatsError::refusal("NATS says: " + printable(error));
}

const std::string& NatsSubscription::open() {
  const Connection::Handle current = connection_.handle();
  if (current == handle_) return address_;
  address_ = fmt::format("_INBOX.{:016x}.", random_id());
  natsSubscription* subscription = nullptr;
  check(natsConnection_SubscribeSync(&subscription, current.get(),
                                     (subject_.empty() ? address_ + "*" : subject_).c_str()));
  subscription_.reset(subscription, [current](natsSubscription* ended) {
    std::get_deleter<ConnectionCloser>(current)->end(current.get(), ended);
  });
  handle_ = current;
  // No limit is needed, as Weir requests messages in bounded amounts.
  check(natsSubscription_SetPendingLimits(subscription, -1, -1));
  return address_;
}

std::optional<Incoming> NatsSubscription::next(Nanos timeout) {
  natsMsg* message = nullptr;
  const natsStatus status = natsSubscription_NextMsg(
      &message, subscription_.get(), (std::max<Nanos>(timeout, 0) + kMillisecond - 1) / kMillisecond);
  if (status == NATS_TIMEOUT) return std::nullopt;
  if (status == NATS_NO_RESPONDERS) return Incoming{{}, {}, "503"};
  check(status);
  return contents_of({message, natsMsg_Destroy});
}

}  // namespace weir::nats

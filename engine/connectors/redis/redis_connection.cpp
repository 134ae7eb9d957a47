#include "connectors/redis/redis_connection.hpp"

#include <algorithm>
#include <array>

#include <boost/asio/local/stream_protocol.hpp>
#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include "base/secrets.hpp"
#include "connectors/network/run_to_end.hpp"

namespace weir::net {
namespace {

constexpr Duration kRedisTimeout = std::chrono::seconds(5);
constexpr const char* kRedisIsSilent = "it does not answer";

/// How the errors start that pass by themselves. Any other error is a refusal.
constexpr std::array kPassingRedisErrors{"LOADING",    "BUSY",      "TRYAGAIN",
                                         "MASTERDOWN", "UNBLOCKED", "CLUSTERDOWN",
                                         "NOREPLICAS", "NOSCRIPT",  "ERR max number of clients"};

std::string request_of(const RedisCommand& command) {
  std::string request = fmt::format("*{}\r\n", command.size());
  for (const std::string& word : command)
    fmt::format_to(std::back_inserter(request), "${}\r\n{}\r\n", word.size(), word);
  return request;
}

RedisReply copy_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER) return {std::to_string(reply.integer), {}};
  RedisReply copy{reply.str == nullptr ? "" : std::string(reply.str, reply.len), {}};
  copy.parts.reserve(reply.elements);
  for (std::size_t i = 0; i < reply.elements; ++i) copy.parts.push_back(copy_of(*reply.element[i]));
  return copy;
}

}  // namespace

RedisConnection::RedisConnection(const RedisSettings& settings, const std::stop_token& stop, Duration grace)
    : reader_(::redisReaderCreate(), ::redisReaderFree),
      password_(settings.password),
      stop_(stop),
      grace_(grace),
      on_stop_(stop, [this] { post(context_.get_executor(), [this] { extend_deadline(); }); }) {
  if (!reader_) throw std::bad_alloc();
  connect(settings);
  if (!settings.user.empty()) {
    call({"AUTH", settings.user, password_});
  } else if (!password_.empty()) {
    call({"AUTH", password_});
  }
  if (!settings.database.empty()) call({"SELECT", settings.database});
}

void RedisConnection::extend_deadline() {
  socket_->expire_after(stop_.stop_requested() ? grace_ : kRedisTimeout);
}

void RedisConnection::await(Task<> task) {
  extend_deadline();
  if (const std::exception_ptr failure = run_to_end(context_, std::move(task)))
    std::rethrow_exception(failure);
}

void RedisConnection::connect(const RedisSettings& settings) {
  try {
    if (settings.socket_path.empty()) return await(socket_->connect(settings.address, settings.tls));
    // Once it is connected, a Unix socket is read and written just as a TCP socket is.
    asio::local::stream_protocol::socket local(context_, asio::local::stream_protocol());
    local.non_blocking(true);
    local.connect(settings.socket_path);
    socket_->tcp().assign(asio::ip::tcp::v4(), local.release());
  } catch (const Refused&) {
    throw;
  } catch (const TimedOut&) {
    throw Unavailable(kRedisIsSilent);
  } catch (const boost::system::system_error& error) {
    throw Unavailable("cannot connect: " + error.code().message());
  } catch (const Error& error) {
    throw Unavailable(fmt::format("cannot connect: {}", error.what()));
  }
}

Task<> RedisConnection::exchange(std::string request, void*& reply) {
  co_await socket_->write(request);
  while (reply == nullptr) {
    const std::optional<std::string_view> bytes = co_await socket_->read();
    if (!bytes) throw Error("the other side closed it");
    extend_deadline();
    if (::redisReaderFeed(reader_.get(), bytes->data(), bytes->size()) != REDIS_OK ||
        ::redisReaderGetReply(reader_.get(), &reply) != REDIS_OK)
      throw Refused(fmt::format("it does not answer as Redis does: {}", &reader_->errstr[0]));
  }
}

RedisReply RedisConnection::call(const RedisCommand& command) {
  void* parsed = nullptr;
  try {
    await(exchange(request_of(command), parsed));
  } catch (const Refused&) {
    throw;
  } catch (const TimedOut&) {
    throw Unavailable(kRedisIsSilent);
  } catch (const Error& error) {
    // Under TLS 1.3, a server's alert about the client's certificate comes only after the handshake.
    if (std::string_view(error.what()).find(" alert ") != std::string_view::npos) throw Refused(error.what());
    throw RedisDisconnected(fmt::format("the connection has ended: {}", error.what()));
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(parsed),
                                                           ::freeReplyObject);
  if (reply->type != REDIS_REPLY_ERROR) return copy_of(*reply);

  const std::string_view error(reply->str, reply->len);
  std::string message(error.substr(0, error.find(" script: ")));
  // A server that does not know AUTH quotes its arguments.
  mask_value(message, password_);
  if (std::ranges::any_of(kPassingRedisErrors, [&](const char* start) { return error.starts_with(start); }))
    throw Unavailable(message);
  throw Refused(message);
}

}  // namespace weir::net

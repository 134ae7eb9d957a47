#include "connectors/redis/redis_connection.hpp"

#include <algorithm>
#include <csignal>

#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/network/address.hpp"

namespace weir::net {
namespace {

constexpr timeval kRedisConnectTimeout{2, 0};
constexpr timeval kRedisReplyTimeout{10, 0};

RedisReply copy_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) throw RedisError(std::string(reply.str, reply.len));
  if (reply.type == REDIS_REPLY_INTEGER) return {std::to_string(reply.integer), {}};
  RedisReply copy{reply.str == nullptr ? "" : std::string(reply.str, reply.len), {}};
  for (std::size_t i = 0; i < reply.elements; ++i) copy.parts.push_back(copy_of(*reply.element[i]));
  return copy;
}

/// Blocks SIGPIPE in its scope. hiredis writes without MSG_NOSIGNAL, and a host program that embeds Weir
/// might not ignore that signal.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    ::sigemptyset(&pipe_);
    ::sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  PipeSignalGuard(const PipeSignalGuard&) = delete;
  PipeSignalGuard& operator=(const PipeSignalGuard&) = delete;
  ~PipeSignalGuard() {
    const timespec at_once{};
    if (std::uncaught_exceptions() > 0) ::sigtimedwait(&pipe_, nullptr, &at_once);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace

RedisServer RedisServer::from(const Settings& settings) {
  const Setting& setting = *settings.find("redis");
  const Url url = Url::parse(setting.text, setting.where);
  const Setting* password = settings.find("password");
  RedisServer server{
      "unix://" + url.path, url.path, 0, url.user, password != nullptr ? password->text : url.password, ""};
  const bool has_query = url.target.find('?') != std::string::npos;
  if (url.scheme == "unix" && url.address.host.empty() && !url.path.empty() && !has_query) return server;
  if (url.scheme == "rediss") fail_unsupported(setting.where, "TLS to Redis");
  server.database = url.path.empty() ? "" : url.path.substr(1);
  if (url.scheme != "redis" || url.address.host.empty() || !std::ranges::all_of(server.database, is_digit) ||
      has_query)
    fail_at(setting.where, "a Redis URL is redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or unix:///PATH");
  const Address address = Address::parse(url.address.text(), setting.where, "6379");
  server.name = "redis://" + address.text();
  server.host = address.host;
  server.port = std::stoi(address.port);
  return server;
}

RedisConnection::RedisConnection(const RedisServer& server)
    : context_(server.port == 0
                   ? ::redisConnectUnixWithTimeout(server.host.c_str(), kRedisConnectTimeout)
                   : ::redisConnectWithTimeout(server.host.c_str(), server.port, kRedisConnectTimeout),
               ::redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || ::redisSetTimeout(context_.get(), kRedisReplyTimeout) != REDIS_OK ||
      (server.port != 0 && ::redisEnableKeepAlive(context_.get()) != REDIS_OK))
    throw RedisError(context_->errstr);
  try {
    if (!server.user.empty()) {
      command({"AUTH", server.user, server.password});
    } else if (!server.password.empty()) {
      command({"AUTH", server.password});
    }
  } catch (const RedisError& error) {
    // A server that does not know the command quotes its arguments.
    std::string message = error.what();
    mask_value(message, server.password);
    throw RedisError(message);
  }
  if (!server.database.empty()) command({"SELECT", server.database});
}

RedisReply RedisConnection::take_reply(void* reply) const {
  if (reply == nullptr) throw RedisError(context_->errstr);
  const std::unique_ptr<void, void (*)(void*)> owned(reply, ::freeReplyObject);
  return copy_of(*static_cast<redisReply*>(reply));
}

RedisReply RedisConnection::command(const std::vector<std::string_view>& words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.empty() ? "" : word.data());
    sizes.push_back(word.size());
  }
  const PipeSignalGuard guard;
  return take_reply(
      ::redisCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(), sizes.data()));
}

RedisReply RedisConnection::run_script(std::string_view script, std::vector<std::string_view> words) {
  if (script_hash_.empty()) script_hash_ = command({"SCRIPT", "LOAD", script}).text;
  words.insert(words.begin(), {"EVALSHA", script_hash_});
  try {
    return command(words);
  } catch (const RedisError& error) {
    if (!std::string_view(error.what()).starts_with("NOSCRIPT")) throw;
  }
  command({"SCRIPT", "LOAD", script});
  return command(words);
}

RedisReply RedisConnection::next_message() {
  void* reply = nullptr;
  if (::redisSetTimeout(context_.get(), {}) == REDIS_OK) ::redisGetReply(context_.get(), &reply);
  return take_reply(reply);
}

void RedisConnection::interrupt() const { ::shutdown(context_->fd, SHUT_RDWR); }

}  // namespace weir::net

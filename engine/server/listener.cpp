#include "server/listener.hpp"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "connectors/socket/binding_protocol.hpp"

namespace weir::server {
namespace {

namespace asio = net::asio;
using Tcp = asio::ip::tcp;

constexpr std::chrono::seconds kMaxLinger{2};
constexpr std::chrono::milliseconds kAcceptBackoff{100};

/// Discards input until the client closes, or kMaxLinger has passed. Closing with bytes unread would reset
/// the connection, and the client might then lose the response.
Task<> linger(net::Socket& socket) {
  socket.stop_sending();
  socket.expire_after(kMaxLinger);
  for (bool is_open = true; is_open;) {
    const auto ignored = co_await socket.read();
    is_open = ignored.has_value();
  }
}

Task<> refuse(net::Socket& socket, HttpError error, std::string method) {
  socket.expire_after(kMaxLinger);
  const std::string answer = raw_error_response(error, method);
  co_await socket.write(answer);
  co_await linger(socket);
}

HttpError as_http_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const HttpError& error) {
    return error;
  } catch (const NoSuchProject& error) {
    return {404, error.what()};
  } catch (const DeployConflict& error) {
    return {409, error.what()};
  } catch (const ProjectBusy& error) {
    return {503, error.what()};
  } catch (const net::TimedOut&) {
    return {408, "the request took longer than request_timeout to come"};
  } catch (const Error& error) {
    return {400, error.what()};
  } catch (...) {
    return {500, message_of(failure)};
  }
}

}  // namespace

Listener::Listener(const net::IoExecutor& executor, const ServerSettings& settings)
    : executor_(executor), acceptor_(executor) {
  try {
    const Tcp::endpoint endpoint =
        *Tcp::resolver(executor).resolve(settings.listen.host, settings.listen.port).begin();
    if (settings.listen.is_loopback() && !endpoint.address().is_loopback())
      fail_at(settings.listen_at,
              fmt::format("{} resolves to an address beyond loopback", settings.listen.host));
    acceptor_ = Tcp::acceptor(executor, endpoint);
  } catch (const boost::system::system_error& error) {
    fail_at(settings.listen_at,
            fmt::format("cannot listen on {}: {}", settings.listen.text(), error.code().message()));
  }
}

net::Address Listener::address() const {
  const Tcp::endpoint own = acceptor_.local_endpoint();
  return {own.address().to_string(), std::to_string(own.port())};
}

void Listener::start(ServerContext& context) {
  ++tasks_;
  net::spawn(executor_, accept_all(context));
}

void Listener::close() {
  acceptor_.close();
  for (const auto& [socket, state] : connections_) {
    if (state == ConnectionState::Waiting) socket->close();
  }
}

void Listener::close_connections(Which which) {
  for (const auto& [socket, state] : connections_) {
    if (which == Which::All || state != ConnectionState::Reading) socket->close();
  }
}

Task<> Listener::accept_all(ServerContext& context) {
  net::Signal pause(executor_);
  for (bool is_failing = false; acceptor_.is_open();) {
    const auto socket = std::make_shared<net::Socket>(executor_);
    boost::system::error_code error;
    co_await acceptor_.async_accept(socket->tcp(), asio::redirect_error(asio::use_awaitable, error));
    if (!acceptor_.is_open()) break;
    if (!std::exchange(is_failing, error.failed()) && error)
      context.log.warning("cannot take a connection: " + error.message());
    const DescriptorBudget::Ceiling ceiling = context.catalog.descriptors().ceiling();
    if (error) {
      co_await pause.wait_for(kAcceptBackoff);
    } else if (connections_.size() >= ceiling.connections + ceiling.refusals) {
      ++context.refused_connections;
    } else {
      connections_[socket.get()] = ConnectionState::Waiting;
      context.catalog.descriptors().set_open_sockets(connections_.size());
      ++tasks_;
      net::spawn(executor_, serve(socket, context));
    }
  }
  --tasks_;
  context.ends.notify();
}

Task<> Listener::serve(std::shared_ptr<net::Socket> socket, ServerContext& context) {
  try {
    const std::size_t max_connections = context.catalog.descriptors().ceiling().connections;
    if (context.connections < max_connections) {
      const ScopedCount connected(context.connections, context.ends);
      socket->expire_after(context.settings.request_timeout);
      co_await socket->start_serving(context.settings.tls);
      net::HttpReader reader(*socket, net::HttpReader::Of::Requests);
      for (bool stays_open = true; stays_open && !context.is_stopping;)
        stays_open = co_await serve_request(socket, reader, context);
    } else {
      ++context.refused_connections;
      socket->expire_after(kMaxLinger);
      co_await socket->start_serving(context.settings.tls);
      const HttpError full(
          503,
          fmt::format(
              "max_connections is {}{}, and that many are open", max_connections,
              max_connections < context.settings.max_connections ? " under the limit of open files" : ""));
      const std::string unread_method;
      co_await refuse(*socket, full, unread_method);
    }
  } catch (...) {
    context.log.debug("a connection has ended: " + message_of(std::current_exception()));
  }
  socket->close();
  connections_.erase(socket.get());
  context.catalog.descriptors().set_open_sockets(connections_.size());
  --tasks_;
  context.ends.notify();
}

Task<bool> Listener::serve_request(std::shared_ptr<net::Socket> socket, net::HttpReader& reader,
                                   ServerContext& context) {
  std::optional<Exchange> exchange;
  std::exception_ptr failure;
  try {
    connections_[socket.get()] = ConnectionState::Waiting;
    socket->expire_after(context.settings.request_timeout);
    const bool has_request = co_await reader.read_header();
    if (!has_request) co_return false;
    context.log.debug(
        fmt::format("{} {}", excerpt(reader.method()), excerpt(masked_target(reader.target()))));
    exchange.emplace(socket, reader, context.settings);
    const bool is_query = exchange->path().size() > 1 && exchange->path()[1] == "query";
    const bool reads = is_query || exchange->is_head() ||
                       (reader.method() == "GET" &&
                        !exchange->header_contains("sec-websocket-protocol", net::kPublishProtocol));
    connections_[socket.get()] = reads ? ConnectionState::Reading : ConnectionState::Writing;
    co_await route(*exchange, context);
  } catch (const HeadResponseSent&) {  // NOLINT(bugprone-empty-catch): the answer is complete.
  } catch (...) {
    if ((exchange && exchange->has_responded()) || (!exchange && !reader.has_begun())) throw;
    failure = std::current_exception();
  }
  if (failure) {
    const HttpError error = as_http_error(failure);
    if (!exchange) {
      co_await refuse(*socket, error, reader.method());
      co_return false;
    }
    const boost::json::value answer = error_object(error.what());
    co_await exchange->respond(error.status, answer);
  }
  if (!reader.is_done()) co_await linger(*socket);
  co_return !exchange->closes_connection();
}

}  // namespace weir::server

// A blocking HTTP client, with which the `weir` program talks to a daemon.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "connectors/network/address.hpp"
#include "connectors/network/tls.hpp"
#include "weir/error.hpp"

namespace weir::net {

struct HttpRequest {
  Address address;
  Tls tls;
  std::string token;
  std::string method;
  std::string target;
  std::string content_type = {};
  std::string accept = "*/*";
  /// Empty for none.
  std::string idempotency_key = {};
  std::chrono::nanoseconds connect_timeout = std::chrono::seconds(10);
  /// Returns the next piece of the body, which may be empty, or nothing at its end. It is not called again
  /// once the server has begun to respond.
  std::function<std::optional<std::string_view>()> body = {};
};

struct HttpResponse {
  int status = 0;
  std::string body;
};

/// Once connected, the server may have acted on the request.
enum class ConnectionPhase { Connecting, Connected };

/// A connection was refused, timed out or broke. A retry may succeed.
class ConnectionError : public Error {
 public:
  ConnectionError(const std::string& message, ConnectionPhase reached) : Error(message), phase(reached) {}

  ConnectionPhase phase;
};

/// Blocks until the whole response has arrived. With `on_rows`, the body of a 200 is streamed to that
/// callback until it returns false. Throws an Error if there is no response, or the server aborts it.
HttpResponse send_request(const HttpRequest& request,
                          const std::function<bool(std::string_view)>& on_rows = {});

}  // namespace weir::net

#pragma once

#include <functional>
#include <optional>

#include "connectors/network/address.hpp"
#include "connectors/network/tls.hpp"

namespace weir::net {

struct HttpRequest {
  Address address;
  Tls tls;
  std::string token;
  std::string method;
  std::string target;
  std::string content_type = {};
  std::string accept = "*/*";
  /// Gives the next piece of the body, which may be empty, or nothing at its end.
  std::function<std::optional<std::string_view>()> body = {};
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};

/// Blocks for the whole answer. With `on_rows`, the body of a 200 goes there as it comes, until that gives
/// false. Throws an Error if there is no answer, or the server breaks it off.
HttpAnswer ask(const HttpRequest& request, const std::function<bool(std::string_view)>& on_rows = {});

}  // namespace weir::net

// The keys of an HTTP sink.
#pragma once

#include "connectors/network/destination.hpp"

namespace weir::net {

struct HttpSinkSettings {
  /// Throws a diagnostic, which quotes neither a header's value nor the URL's path.
  static HttpSinkSettings from(const ConnectorRequest& request, const Format& format);

  Destination destination;
  std::string method = "POST";
  /// The path and the query.
  std::string target = {};
  /// All the headers that are the same for each row.
  Headers headers = {};
  /// The name of the header that carries a row's idempotency key, or empty for none.
  std::string idempotency_header = "Idempotency-Key";
  Duration timeout = std::chrono::seconds(10);
  std::size_t max_reply = std::size_t{1} << 20U;
};

}  // namespace weir::net

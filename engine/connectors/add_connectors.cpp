// Registers the connectors that use the network: sockets, HTTP, NATS, bindings between daemons, and Redis.

#include "connectors/file_connectors.hpp"
#include "connectors/http/http_sink.hpp"
#include "connectors/nats/nats_connectors.hpp"
#include "connectors/redis/redis_store.hpp"
#include "connectors/socket/remote_bindings.hpp"
#include "connectors/socket/socket_sinks.hpp"
#include "connectors/socket/socket_sources.hpp"
#include "weir/connectors.hpp"

namespace weir {

void add_connectors(Registry& registry) {
  detail::Extensions& kinds = detail::Extensions::of(registry);
  kinds.sources.try_emplace("tcp", from_request<net::tcp_source>);
  kinds.sources.try_emplace("websocket", from_request<net::web_socket_source>);
  kinds.sources.try_emplace("nats", from_request<nats::nats_source>);
  kinds.sinks.try_emplace("tcp", from_request<net::tcp_sink>);
  kinds.sinks.try_emplace("websocket", from_request<net::web_socket_sink>);
  kinds.sinks.try_emplace("http", from_request<net::http_sink>);
  kinds.sinks.try_emplace("nats", from_request<nats::nats_sink>);
  kinds.remote_input = from_request<net::remote_input>;
  kinds.remote_output = from_request<net::remote_output>;
  kinds.stores.try_emplace("redis", net::redis_store);
}

}  // namespace weir

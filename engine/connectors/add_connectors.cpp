// Registers every kind of connector: files, sockets, NATS, bindings between daemons, and Redis.
#include "connectors/nats/threaded_connector.hpp"
#include "connectors/network/network_thread.hpp"
#include "connectors/redis/redis_store.hpp"
#include "connectors/socket/socket_sinks.hpp"
#include "connectors/socket/socket_sources.hpp"
#include "weir/connectors.hpp"

namespace weir {

void add_connectors(Registry& registry) {
  ConnectorKinds kinds = file_connectors();
  kinds.thread = std::make_shared<net::NetworkThread>();
  const auto on_thread = [executor = kinds.thread->executor()](auto make) {
    return [executor, make](const ConnectorRequest& request) { return make(executor, request); };
  };
  kinds.live_sources = {{"tcp", on_thread(net::tcp_source)},
                        {"websocket", on_thread(net::web_socket_source)},
                        {"nats", nats::nats_source}};
  kinds.live_sinks = {{"tcp", on_thread(net::tcp_sink)},
                      {"websocket", on_thread(net::web_socket_sink)},
                      {"nats", nats::nats_sink}};
  kinds.remote_input = on_thread(net::remote_input);
  kinds.remote_output = on_thread(net::remote_output);
  kinds.stores = {{"redis", net::redis_store}};
  detail::Extensions::of(registry).connectors = std::make_shared<const ConnectorKinds>(std::move(kinds));
}

}  // namespace weir

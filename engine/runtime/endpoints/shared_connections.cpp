#include "runtime/endpoints/shared_connections.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

constexpr const char* kConnectionKey = "connection";
constexpr const char* kConnectionKind = "websocket";

}  // namespace

bool SharedConnections::has(const ConnectorConfig& wanted) const {
  const detail::Extensions& kinds = detail::Extensions::of(config_.registry);
  const auto chooses_kind = [&](const Setting& setting) {
    const std::string key = setting.key.substr(0, setting.key.find('.'));
    return kinds.sources.contains(key) || kinds.sinks.contains(key);
  };
  return wanted.settings.find(kConnectionKey) != nullptr &&
         std::ranges::none_of(wanted.settings.all(), chooses_kind);
}

const NamedSettings& SharedConnections::declaration_for(const ConnectorRequest& request) const {
  const Setting& name = *request.settings.find(kConnectionKey);
  std::vector<std::string> names;
  for (const NamedSettings& declared : config_.connections) {
    if (declared.name.text == name.text) return declared;
    names.push_back(declared.name.text);
  }
  fail_at(name.where, fmt::format("there is no connection '{}'", excerpt(name.text)),
          names.empty() ? "declare it under [connections.NAME]" : suggestion(name.text, names));
}

SharedConnections::Connection* SharedConnections::connection_for(const Endpoint& endpoint,
                                                                 const ConnectorRequest& request) {
  const auto found = std::ranges::find(connections_, &declaration_for(request), &Connection::declared);
  if (found == connections_.end()) return nullptr;
  if (found->in.project != endpoint.project)
    fail_at(endpoint.where, "all the sources and sinks of a connection must be in one project",
            "bind the other project's stream to a stream of that one");
  return &*found;
}

void SharedConnections::add_source(Endpoints::In in, ConnectorRequest request) {
  Connection* connection = connection_for(in, request);
  if (connection == nullptr) {
    connection = &connections_.emplace_back(Connection{&declaration_for(request), std::move(in)});
  } else {
    connection->in.other_inputs.push_back(in.input);
  }
  connection->members.push_back(std::move(request));
}

void SharedConnections::make_sources(std::vector<Endpoints::In>& sources) {
  const auto& kinds = detail::Extensions::of(config_.registry).sources;
  for (auto& [declared, in, members] : connections_) {
    const auto& [name, settings] = *declared;
    if (!kinds.contains(kConnectionKind)) fail_needs_connectors(name.where, "a connection");
    if (settings.find(kConnectionKind) == nullptr)
      fail_at(name.where,
              fmt::format("the connection '{}' needs the key {}", excerpt(name.text), kConnectionKind));
    const ConnectorRequest& first = members.front();
    const ConnectorRequest request{.settings = settings,
                                   .folder = first.folder,
                                   .stream_name = first.stream_name,
                                   .layout = first.layout,
                                   .time_column = first.time_column,
                                   .files = first.files,
                                   .log = first.log,
                                   .registry = first.registry,
                                   .members = members};
    in.kind = kConnectionKind;
    in.source = kinds.at(kConnectionKind)(ConnectorSetup(request));
    if (dynamic_cast<SharedSource*>(in.source.get()) == nullptr)
      fail_at(name.where, "this program has its own websocket source, which cannot be shared");
    request.allow_only({kConnectionKind});
    for (const ConnectorRequest& member : members) member.allow_only({kConnectionKey});
    sources.push_back(in);
  }
}

void SharedConnections::make_sink(Endpoints::Out& out, const ConnectorRequest& request) {
  const Connection* connection = connection_for(out, request);
  if (connection == nullptr)
    fail_at(out.where, "the connection of this sink has no source",
            "add a source for its replies, or give the sink the key websocket instead");
  out.kind = kConnectionKind;
  out.sink = dynamic_cast<SharedSource&>(*connection->in.source).make_sink(request);
  request.allow(send_keys(*out.sink->send_policy()));
  request.allow_only({kConnectionKey});
}

}  // namespace weir

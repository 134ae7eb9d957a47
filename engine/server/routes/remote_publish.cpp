// The route by which another daemon's binding sends rows.
#include <fmt/core.h>

#include "connectors/network/web_socket.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/routes.hpp"
#include "server/routes/publication.hpp"

namespace weir::server {
namespace {

/// Tells the publisher how many of its rows the journal has, and gives where it goes on.
Task<ControlMessage> agree_on_start(net::WebSocket& peer, const Hello& hello, const std::string& mark,
                                    Worker& worker, const ServerContext& site) {
  Resuming resuming;
  const std::function<void()> look_up = [&] {
    if (worker.journal() != nullptr && worker.journal()->mark(mark).run == hello.run)
      resuming.rows = worker.journal()->mark(mark).rows;
  };
  co_await site.in_project(worker, look_up);
  if (worker.has_ended()) throw Error("the project has ended");
  const std::string offer = resuming.encoded();
  co_await peer.write(offer);
  const auto answer = co_await peer.read();
  if (!answer) throw Error("the other side closed it");
  const std::uint64_t rows_before = rows_in_ack(*answer);
  if (rows_before != resuming.rows.value_or(rows_before))
    site.log.warning(
        fmt::format("{}: there is a gap: it goes on after row {}, and the last to come was row {}", hello.uri,
                    rows_before, *resuming.rows));
  co_return ControlMessage{
      rows_before < resuming.rows ? ControlMessage::Kind::Restart : ControlMessage::Kind::Start,
      {hello.run, rows_before}};
}

Task<> take_remote_rows(net::WebSocket& peer, const StreamRef& named, ServerContext& site,
                        std::shared_ptr<net::Socket> socket) {
  auto message = co_await peer.read();
  if (!message) co_return;
  const Hello hello = Hello::decode(*message);
  const plan::StreamId stream = named.stream();
  const net::RemoteRows::Subscriber subscriber{named.plan().uri_of(stream), named.plan().schema_of(stream),
                                               named.project.settings.strict_bindings};
  net::RemoteRows rows(hello, subscriber, site.log);
  InputRoute route = InputRoute::of_binding(named.project.plan, named.input(), hello.uri, nullptr);
  std::optional<ControlMessage> start;
  std::string ack = ack_message(0);
  if (hello.run != 0 && named.worker->journal_handle() != nullptr) {
    // Projects of two daemons may have one name.
    const std::string mark = fmt::format("publisher:{:016x}:{} -> {}", hello.run, hello.uri, route.way.input);
    route.series.emplace(Deduplicator::Kind::Numbered, mark);
    start = co_await agree_on_start(peer, hello, mark, *named.worker, site);
  }
  Publication publication(*named.worker, std::move(route), Publication::Sender::Project, socket->executor());
  publication.close_at_end_of_project(socket);
  if (start) {
    publication.publisher().channel().announce(*start);
  } else {
    co_await peer.write(ack);
  }
  while (!site.is_stopping) {
    message = co_await peer.read();
    if (!message || site.is_stopping) break;
    const Counted publishing(site.publishers);
    const std::uint64_t before = rows.rows();
    co_await rows.publish(*message, publication.publisher());
    ack = ack_message(rows.rows());
    if (rows.rows() != before) co_await peer.write(ack);
  }
}

}  // namespace

Task<> accept_publisher(Exchange& exchange, ServerContext& site) {
  const StreamRef named = StreamRef::by(exchange, site);
  const std::string uri = named.plan().uri_of(named.plan().inputs[named.input()].stream);
  if (named.project.spread)
    throw HttpError(400, uri +
                             " is partitioned, and a binding's receipts could not vouch for its rows; go "
                             "through a nats sink and source");
  exchange.take_over();
  exchange.socket()->never_expire();
  net::WebSocket peer(exchange.socket(), std::string(net::kPublishProtocol));
  co_await peer.accept(exchange.request());
  std::string fault;
  try {
    co_await take_remote_rows(peer, named, site, exchange.socket());
  } catch (const Error& error) {
    fault = error.what();
  }
  if (!fault.empty() && !exchange.socket()->is_closed())
    site.log.warning(fmt::format("a binding to {} has ended: {}", uri, fault));
  co_await peer.close(fault);
}

}  // namespace weir::server

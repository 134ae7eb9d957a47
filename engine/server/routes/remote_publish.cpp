// The route by which another daemon's binding sends rows.
#include <fmt/core.h>

#include "connectors/network/web_socket.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/routes.hpp"
#include "server/routes/publication.hpp"

namespace weir::server {
namespace {

/// Tells the publisher how many of its rows the journal has, and gives where it goes on.
Task<Notice> agree_on_start(net::WebSocket& peer, const Hello& hello, const std::string& mark, Worker& worker,
                            const Site& site) {
  Resuming resuming;
  const std::function<void()> look_up = [&] {
    if (worker.recorder() != nullptr && worker.recorder()->mark(mark).run == hello.run)
      resuming.rows = worker.recorder()->mark(mark).rows;
  };
  co_await site.in_project(worker, look_up);
  if (worker.has_ended()) throw Error("the project has ended");
  const std::string offer = resuming.encoded();
  co_await peer.write(offer);
  const auto answer = co_await peer.read();
  if (!answer) throw Error("the other side closed it");
  const std::uint64_t rows_before = rows_in_receipt(*answer);
  if (rows_before != resuming.rows.value_or(rows_before))
    site.log.warning(
        fmt::format("{}: there is a gap: it goes on after row {}, and the last to come was row {}", hello.uri,
                    rows_before, *resuming.rows));
  co_return Notice{rows_before < resuming.rows ? Notice::Kind::Restart : Notice::Kind::Start,
                   {hello.run, rows_before}};
}

Task<> take_remote_rows(net::WebSocket& peer, const Named& named, Site& site,
                        std::shared_ptr<net::Socket> socket) {
  auto message = co_await peer.read();
  if (!message) co_return;
  const Hello hello = Hello::decode(*message);
  const plan::StreamId stream = named.stream();
  const net::RemoteRows::Subscriber subscriber{named.plan().uri_of(stream), named.plan().schema_of(stream),
                                               named.project.settings.strict_bindings};
  net::RemoteRows rows(hello, subscriber, site.log);
  Inflow inflow = Inflow::of_binding(named.project.plan, named.input(), hello.uri, nullptr);
  std::optional<Notice> start;
  std::string receipt = receipt_message(0);
  if (hello.run != 0 && named.worker->archive() != nullptr) {
    // Projects of two daemons may have one name.
    const std::string mark =
        fmt::format("publisher:{:016x}:{} -> {}", hello.run, hello.uri, inflow.way.input);
    inflow.series.emplace(Series::Kind::Numbered, mark);
    start = co_await agree_on_start(peer, hello, mark, *named.worker, site);
  }
  Publication publication(*named.worker, std::move(inflow), Publication::Sender::Project, socket->executor());
  publication.close_at_end_of_project(socket);
  if (start) {
    publication.publisher().channel().announce(*start);
  } else {
    co_await peer.write(receipt);
  }
  while (!site.is_stopping) {
    message = co_await peer.read();
    if (!message || site.is_stopping) break;
    const Counted publishing(site.publishers);
    const std::uint64_t before = rows.rows();
    co_await rows.publish(*message, publication.publisher());
    receipt = receipt_message(rows.rows());
    if (rows.rows() != before) co_await peer.write(receipt);
  }
}

}  // namespace

Task<> accept_publisher(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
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

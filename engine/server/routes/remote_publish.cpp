// The WebSocket route by which another daemon sends the rows of a binding.
#include <fmt/core.h>

#include "connectors/network/web_socket.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/routes.hpp"
#include "server/routes/publication.hpp"

namespace weir::server {
namespace {

/// Tells the publisher how many of its rows the journal has. Returns a control message with the offset from
/// which the publisher resumes.
Task<ControlMessage> agree_on_start(net::WebSocket& peer, const Hello& hello, const std::string& mark,
                                    Worker& worker, const ServerContext& context) {
  ResumeAck resuming;
  const Worker::Command look_up = [&](RunningProject& project) {
    if (project.journal() != nullptr && project.journal()->mark(mark).run == hello.run)
      resuming.rows = project.journal()->mark(mark).rows;
  };
  co_await context.run_in_project(worker, look_up);
  if (worker.has_ended()) throw Error("the project has ended");
  const std::string offer = resuming.encoded();
  co_await peer.write(offer);
  const auto answer = co_await peer.read();
  if (!answer) throw Error("the other side closed it");
  const std::uint64_t rows_before = rows_in_ack(*answer);
  if (rows_before != resuming.rows.value_or(rows_before))
    context.log.warning(
        fmt::format("{}: there is a gap: it goes on after row {}, and the last to come was row {}", hello.uri,
                    rows_before, *resuming.rows));
  co_return ControlMessage{
      rows_before < resuming.rows ? ControlMessage::Kind::Restart : ControlMessage::Kind::Start,
      {hello.run, rows_before}};
}

Task<> publish_message(std::string_view message, net::RemoteRows& rows, Publisher& publisher) {
  const Nanos watermark = rows.start(message);
  while (rows.add_to(publisher.channel().filling())) co_await publisher.send();
  if (watermark != kNoTime) publisher.channel().send_watermark(watermark);
  co_await publisher.send();
}

Task<> take_remote_rows(net::WebSocket& peer, const StreamRef& stream_ref, ServerContext& context,
                        std::shared_ptr<net::Socket> socket) {
  auto message = co_await peer.read();
  if (!message) co_return;
  const Hello hello = Hello::decode(*message);
  const plan::StreamId stream = stream_ref.stream();
  const Schema columns = stream_ref.plan().stored_schema_of(stream);
  const net::RemoteRows::Subscriber subscriber{stream_ref.plan().uri_of(stream), columns,
                                               stream_ref.project.settings.strict_bindings};
  net::RemoteRows rows(hello, subscriber, context.log);
  InputRoute route = InputRoute::of_binding(stream_ref.project.plan, stream_ref.input(), hello.uri, nullptr);
  std::optional<ControlMessage> start;
  std::string ack = ack_message(0);
  if (hello.run != 0 && stream_ref.worker->journal_handle() != nullptr) {
    // The mark's name includes the run id, because projects of two daemons may have the same name.
    const std::string mark =
        fmt::format("publisher:{:016x}:{} -> {}", hello.run, hello.uri, route.source.input);
    route.mark = mark;
    start = co_await agree_on_start(peer, hello, mark, *stream_ref.worker, context);
  }
  Publication publication(*stream_ref.worker, std::move(route), Publication::Sender::Project,
                          socket->executor());
  publication.close_at_end_of_project(socket);
  if (start) {
    publication.publisher().channel().announce(*start);
  } else {
    co_await peer.write(ack);
  }
  while (!context.is_stopping) {
    message = co_await peer.read();
    if (!message || context.is_stopping) break;
    const ScopedCount publishing(context.publishers, context.ends);
    const std::uint64_t before = rows.rows();
    peer.suspend_idle_timeout();
    co_await publish_message(*message, rows, publication.publisher());
    ack = ack_message(rows.rows());
    if (rows.rows() != before) co_await peer.write(ack);
  }
}

}  // namespace

Task<> accept_publisher(Exchange& exchange, ServerContext& context) {
  const StreamRef stream_ref = StreamRef::from_request(exchange, context);
  const std::string uri = stream_ref.plan().uri_of(stream_ref.plan().inputs[stream_ref.input()].stream);
  if (stream_ref.project.partition_plan)
    throw HttpError(400, uri +
                             " is partitioned, and a binding's receipts could not vouch for its rows; go "
                             "through a nats sink and source");
  exchange.take_over();
  exchange.socket()->never_expire();
  net::WebSocket peer(exchange.socket(), std::string(net::kPublishProtocol));
  co_await peer.accept(exchange.request());
  std::string fault;
  try {
    co_await take_remote_rows(peer, stream_ref, context, exchange.socket());
  } catch (const Error& error) {
    fault = error.what();
  }
  if (!fault.empty() && !exchange.socket()->is_closed())
    context.log.warning(fmt::format("a binding to {} has ended: {}", uri, fault));
  co_await peer.close(fault);
}

}  // namespace weir::server

// The routes by which streams and tables are read.
#include "connectors/network/binding_protocol.hpp"
#include "server/routes.hpp"
#include "server/row_writer.hpp"

namespace weir::server {

Task<> get_stream(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
  const plan::Plan& plan = named.worker->plan();
  const plan::StreamId stream = named.stream();
  if (plan.streams[stream].role == plan::Stream::Role::Table)
    throw HttpError(400, named.path + " is a table: read it under /v1/tables, or subscribe to " + named.path +
                             ".CHANGES");
  RowWriter writer(exchange, site.settings);
  const Counted subscribed(site.subscribers);
  const std::shared_ptr<Outbox> outbox = site.taps.subscribe(named.worker, stream, writer.encoding());
  co_await site.await_start(*outbox);

  const RowLayout layout(plan.schema_of(stream));
  co_await writer.start(layout);
  if (writer.encoding() == Encoding::Binary) {
    const std::string hello =
        Hello{plan.uri_of(stream), named.worker->run_id(), *outbox->rows_before, plan.schema_of(stream)}
            .encoded();
    co_await writer.write_message(hello);
  }
  const std::string reason = co_await writer.write_all(outbox);
  co_await writer.end(reason);
}

Task<> get_table(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
  const plan::Plan& plan = named.worker->plan();
  const plan::TableId table = refusing_with(404, [&] { return plan.table_at(named.path, {}); });
  const bool follows = exchange.flag("follow");
  RowWriter writer(exchange, site.settings);
  writer.refuse_binary();
  if (follows && writer.encoding() == Encoding::Csv)
    throw HttpError(
        406, "a table is followed only as JSON Lines, as its changes have other columns than its rows");

  site.check_room_for_query();
  std::optional<Counted> copying(site.queries);
  auto rows = std::make_shared<RowSet>(RowLayout(plan.tables[table].schema));
  std::function<void()> copy = [rows, &stored = named.worker->machine().table(table)] {
    rows->copy_table(stored);
  };
  std::shared_ptr<Outbox> changes;
  if (follows) {
    changes = site.taps.subscribe(named.worker, plan.tables[table].changes, writer.encoding(), copy);
    co_await site.await_start(*changes);
  } else {
    co_await site.in_project(*named.worker, copy);
  }
  exchange.headers.emplace_back("Weir-Rows", std::to_string(rows->rows().size()));
  co_await writer.start(rows->layout());
  co_await writer.write(*rows);
  copy = nullptr;
  rows.reset();
  copying.reset();

  std::string reason;
  if (follows) {
    const Counted subscribed(site.subscribers);
    reason = co_await writer.write_all(changes);
  }
  co_await writer.end(reason);
}

}  // namespace weir::server

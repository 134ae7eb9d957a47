// The route that runs ad-hoc queries.
#include "server/query/query_thread.hpp"
#include "server/query/running_query.hpp"
#include "server/routes.hpp"
#include "server/subscribers/row_response.hpp"

namespace weir::server {
namespace {

constexpr std::size_t kMaxQueryBytes = std::size_t{1} << 20U;

Task<> serve_one_shot_query(RunningQuery& query, QueryThread& thread, RowResponse& writer) {
  std::unique_ptr<RowSet> rows;
  const std::function<void()> run = [&] { rows = query.run_once(); };
  co_await thread.run(run);
  const std::string name = "query";
  co_await writer.start(name, rows->layout());
  co_await writer.write(*rows);
  const std::string no_fault;
  co_await writer.end(no_fault);
}

Task<> serve_live_query(RunningQuery& query, QueryThread& thread, RowResponse& writer,
                        ServerContext& context) {
  const std::function<void()> load = [&] { query.load_tables(); };
  co_await thread.run(load);
  const std::shared_ptr<Outbox> outbox = context.broadcasters.subscribe(
      query.worker(), query.plan(), query.result(), {writer.encoding(), writer.sample()});
  const RowLayout layout(query.plan()->schema_of(query.result()));
  thread.start([&query] { query.run_live(); });
  co_await context.await_start(*outbox);
  const std::string name = "query";
  co_await writer.start(name, layout);
  if (query.is_complete()) query.worker()->request_end(EndReason::Interrupted);
  std::string reason = co_await writer.write_all(outbox);
  if (query.is_complete() && reason == kProjectHasEnded) reason.clear();
  reason = thread.budget()->reason().value_or(reason);
  query.stop();
  co_await writer.end(reason);
}

}  // namespace

Task<> post_query(Exchange& exchange, ServerContext& context) {
  const StreamRef stream_ref = StreamRef::from_request(exchange, context);
  RowResponse writer(exchange, context);
  writer.refuse_binary();
  const std::string sql = co_await exchange.read_whole_body(kMaxQueryBytes);
  QueryThread thread(exchange, context);

  std::optional<RunningQuery> query;
  const std::function<void()> compile = [&, budget = thread.budget()] {
    query.emplace(sql, stream_ref.worker, stream_ref.project, *stream_ref.times, context.catalog.registry(),
                  context.settings, budget, context.log);
  };
  std::exception_ptr failure;
  try {
    co_await thread.run(compile);
    bool is_attached = false;
    const Worker::Command attach = [&](RunningProject& source) { is_attached = query->attach(source); };
    co_await context.run_in_project(*stream_ref.worker, attach);
    stream_ref.refuse_if_failed();
    if (!is_attached) throw HttpError(409, "the project's code has just changed: ask again");
    if (query->is_live()) {
      co_await serve_live_query(*query, thread, writer, context);
    } else {
      co_await serve_one_shot_query(*query, thread, writer);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (query) query->stop();
  const std::function<void()> free = [&] { query.reset(); };
  co_await thread.clean_up(free);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace weir::server

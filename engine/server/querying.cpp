// The route of ad-hoc queries.
#include <fmt/core.h>

#include "base/text.hpp"
#include "server/routes.hpp"
#include "server/row_writer.hpp"
#include "server/running_query.hpp"

namespace weir::server {
namespace {

constexpr std::size_t kLargestQuery = std::size_t{1} << 20U;

Task<> answer_once(RunningQuery& query, RowWriter& writer, Site& site) {
  std::unique_ptr<RowSet> rows;
  const std::function<void()> run = [&] { rows = query.run_once(); };
  co_await site.in_background(run);
  co_await writer.start(rows->layout());
  co_await writer.write(*rows);
  const std::string no_fault;
  co_await writer.end(no_fault);
}

Task<> answer_live(RunningQuery& query, RowWriter& writer, Site& site) {
  const std::function<void()> load = [&] { query.load_tables(); };
  co_await site.in_background(load);
  const std::shared_ptr<Outbox> outbox =
      site.taps.subscribe(query.worker(), query.worker()->machine().shared_plan(), query.result(),
                          {writer.encoding(), writer.sample()});
  query.start();
  co_await site.await_start(*outbox);
  const RowLayout layout(query.worker()->plan().schema_of(query.result()));
  co_await writer.start(layout);
  std::string reason = co_await writer.write_all(outbox);
  if (query.has_fallen_behind())
    reason = fmt::format("this query is too slow: it fell more than {} behind",
                         size_text(site.settings.max_backlog));
  co_await writer.end(reason);
}

}  // namespace

Task<> post_query(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
  RowWriter writer(exchange, site.settings);
  writer.refuse_binary();
  const std::string sql = co_await exchange.read_whole_body(kLargestQuery);
  site.check_room_for_query();
  const Counted running(site.queries);

  std::optional<RunningQuery> query;
  const std::function<void()> compile = [&] {
    query.emplace(sql, named.worker, named.project, *named.times, site.catalog.registry(), site.settings,
                  site.log);
  };
  co_await site.in_background(compile);
  std::exception_ptr failure;
  try {
    bool is_attached = false;
    const std::function<void()> attach = [&] { is_attached = query->attach(); };
    co_await site.in_project(*named.worker, attach);
    named.refuse_if_failed();
    if (!is_attached) throw HttpError(409, "the project's code has just changed: ask again");
    if (query->is_live()) {
      co_await answer_live(*query, writer, site);
    } else {
      co_await answer_once(*query, writer, site);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::function<void()> end = [&] { query.reset(); };
  co_await site.in_background(end);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace weir::server

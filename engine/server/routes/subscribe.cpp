// The routes that subscribe to a stream, and that read or follow a table.
#include <fmt/core.h>

#include "base/text.hpp"
#include "cluster/binding_checks.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/subscribers/history.hpp"

namespace weir::server {

namespace {

/// A subscriber that is catching up keeps its live subscription once it is at most this many rows behind.
/// Live rows then queue in its outbox while it reads the rest from the journal.
constexpr std::uint64_t kMaxCatchUpLag = 10'000;

/// Serves one subscriber of a stream: first any earlier rows that it asks for, and then live rows.
class SubscriberSession {
 public:
  SubscriberSession(Exchange& exchange, ServerContext& context)
      : exchange_(exchange),
        context_(context),
        stream_ref_(StreamRef::from_request(exchange, context)),
        stream_(stream_ref_.stream()),
        writer_(exchange, context) {
    if (stream_ref_.plan().streams[stream_].role == plan::Stream::Role::Table)
      throw HttpError(400, stream_ref_.path + " is a table: read it under /v1/tables, or subscribe to " +
                               stream_ref_.path + ".CHANGES");
    cluster::check_can_be_read(stream_ref_.project, stream_);
  }

  Task<> serve() {
    const std::optional<std::uint64_t> after = wanted_start();
    co_await subscribe();
    const std::uint64_t rows = *outbox_->rows_before;
    if (after > rows && !accepts_gaps())
      throw HttpError(416, fmt::format("{} has had only {}", stream_ref_.path, counted(rows, "row")));
    std::string reason;
    if (after && *after < rows) {
      reason = co_await catch_up(*after, rows);
    } else {
      co_await start(rows);
    }
    if (reason.empty()) reason = co_await writer_.write_all(outbox_);
    co_await writer_.end(reason);
  }

 private:
  /// A client that gives `?after` must get exactly the rows after that one. Another daemon resumes with the
  /// Weir-After header instead: it accepts whatever rows remain, and detects a gap from the row numbers.
  bool accepts_gaps() const { return !exchange_.parameters().contains("after"); }

  std::optional<std::uint64_t> wanted_start() const {
    const bool has_journal = stream_ref_.worker->journal_handle() != nullptr;
    if (!accepts_gaps()) {
      if (stream_ref_.project.partition_plan)
        throw HttpError(400,
                        "the rows of a partitioned project have no one order to resume in; use a nats sink");
      if (writer_.sample() != 0) throw HttpError(400, "'after' is for every row, and 'sample' for some");
      if (!has_journal) throw HttpError(400, "'after' needs data_dir in the daemon's config");
      return whole_number(exchange_.parameters().at("after"), "'after'");
    }
    const auto header = exchange_.request().header(lower_case(net::kAfterHeader));
    if (!header || !has_journal) return std::nullopt;
    const std::vector<std::string> words = words_of(*header);
    if (words.size() != 2) throw HttpError(400, fmt::format("{} must be two numbers", net::kAfterHeader));
    return whole_number(words[0], "a run") == stream_ref_.worker->run_id() ? whole_number(words[1], "a row")
                                                                           : 0;
  }

  Task<> subscribe() {
    outbox_ = context_.broadcasters.subscribe(stream_ref_.worker, stream_ref_.project.plan, stream_,
                                              {writer_.encoding(), writer_.sample()});
    co_await context_.await_start(*outbox_);
  }

  Task<> start(std::uint64_t rows_before) {
    const Schema& schema = stream_ref_.plan().schema_of(stream_);
    if (stream_ref_.worker->journal_handle() != nullptr)
      exchange_.headers.emplace_back(net::kAfterHeader, std::to_string(rows_before));
    const RowLayout layout(schema);
    co_await writer_.start(stream_ref_.path, layout);
    if (!writer_.encoding().is_binding()) co_return;
    const std::string hello =
        Hello{stream_ref_.plan().uri_of(stream_), stream_ref_.worker->run_id(), rows_before, schema}
            .encoded();
    co_await writer_.write_message(hello);
  }

  /// Sends the rows after `after` from the journal, until the live subscription takes over. If that fails
  /// once the response has begun, it returns the reason, and otherwise an empty string.
  Task<std::string> catch_up(std::uint64_t after, std::uint64_t rows) {
    outbox_.reset();
    History history(exchange_, stream_ref_, writer_.encoding(), context_);
    co_await history.open(after);
    if (history.position() != after && !accepts_gaps())
      throw HttpError(410, fmt::format("the journal has been trimmed, and has only the rows after {}",
                                       history.position()));
    co_await start(history.position());
    std::string reason;
    try {
      for (std::uint64_t until = rows;;) {
        co_await history.write(until, writer_);
        if (outbox_) break;
        co_await subscribe();
        until = *outbox_->rows_before;
        if (until - history.position() > kMaxCatchUpLag) outbox_.reset();
      }
    } catch (const Error& error) {
      reason = error.what();
    }
    co_await history.close();
    co_return reason;
  }

  Exchange& exchange_;
  ServerContext& context_;
  StreamRef stream_ref_;
  plan::StreamId stream_;
  RowResponse writer_;
  std::shared_ptr<Outbox> outbox_;
};

}  // namespace

Task<> get_stream(Exchange& exchange, ServerContext& context) {
  SubscriberSession session(exchange, context);
  const ScopedCount subscribed(context.subscribers, context.ends);
  co_await session.serve();
}

Task<> get_table(Exchange& exchange, ServerContext& context) {
  const StreamRef stream_ref = StreamRef::from_request(exchange, context);
  const plan::Plan& plan = stream_ref.plan();
  const plan::TableId table = with_error_status(404, [&] { return plan.table_at(stream_ref.path, {}); });
  cluster::check_can_be_read(stream_ref.project, plan.tables[table].stream);
  const bool follows = exchange.flag("follow");
  RowResponse writer(exchange, context);
  writer.refuse_binary();
  if (follows && !writer.encoding().is_json())
    throw HttpError(
        406, "a table is followed only as JSON Lines, as its changes have other columns than its rows");
  const auto limit = exchange.parameters().find("limit");
  const bool has_limit = limit != exchange.parameters().end();
  if (has_limit && follows) throw HttpError(400, "'follow' is for every row, and 'limit' for some");
  const std::size_t max_rows = has_limit ? whole_number(limit->second, "'limit'") : SIZE_MAX;

  std::optional<QueryThread> thread(std::in_place, exchange, context);
  // `rows` stays unset if a deploy removes the table before `copy` runs.
  auto rows = std::make_shared<std::optional<RowSet>>();
  Worker::Command copy = [rows, max_rows, name = plan.tables[table].name](RunningProject& project) {
    const std::vector<plan::Table>& tables = project.plan().tables;
    const auto found = std::ranges::find(tables, name, &plan::Table::name);
    if (found == tables.end()) return;
    const StoredTable& stored = project.executor().table(found - tables.begin());
    rows->emplace(RowLayout(found->schema)).copy(stored, stored.lowest_slots(max_rows));
  };
  std::shared_ptr<Outbox> changes;
  if (follows) {
    changes = context.broadcasters.subscribe(stream_ref.worker, stream_ref.project.plan,
                                             plan.tables[table].changes, {writer.encoding()}, copy);
    co_await context.await_start(*changes);
  } else {
    co_await context.run_in_project(*stream_ref.worker, copy);
  }
  stream_ref.refuse_if_failed();
  if (!*rows) throw HttpError(404, "a deploy has removed the table " + stream_ref.path);
  RowSet& copied = **rows;
  const std::function<void()> sort = [&] { copied.sort_by_key(); };
  co_await thread->run(sort);
  exchange.headers.emplace_back("Weir-Rows", std::to_string(copied.rows().size()));
  co_await writer.start(stream_ref.path, copied.layout());
  co_await writer.write(copied);
  copy = nullptr;
  rows.reset();
  thread.reset();

  std::string reason;
  if (follows) {
    const ScopedCount subscribed(context.subscribers, context.ends);
    reason = co_await writer.write_all(changes);
  }
  co_await writer.end(reason);
}

}  // namespace weir::server

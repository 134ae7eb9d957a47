// The routes by which rows come in.
#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/network/binding_protocol.hpp"
#include "connectors/network/web_socket.hpp"
#include "runtime/order_watch.hpp"
#include "server/gathering_log.hpp"
#include "server/routes.hpp"

namespace weir::server {
namespace {

namespace json = boost::json;

constexpr std::string_view kBodyName = "body";

/// A channel to one input, for as long as a client publishes.
class Publication {
 public:
  Publication(Worker& worker, Inflow inflow, bool carries_clock, const net::Executor& executor)
      : publisher_(executor), outcome_(std::make_shared<Outcome>(executor)) {
    const auto channel = std::make_shared<Channel>(ChannelSize{}, publisher_.bell(), worker.bell());
    publisher_.attach(channel);
    const auto on_end = [executor, outcome = outcome_](const Receipt& receipt) {
      net::post(executor, [outcome, receipt] {
        outcome->receipt = receipt;
        outcome->news.notify();
        if (const auto socket = outcome->to_close.lock(); socket && !receipt.is_complete) socket->close();
      });
    };
    worker.add_input({channel, {std::move(inflow)}, true, carries_clock, true, on_end});
  }
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication() { publisher_.channel().close(Ending::Complete); }

  net::Publisher& publisher() { return publisher_; }
  void close_at_end_of_project(const std::shared_ptr<net::Socket>& socket) const {
    outcome_->to_close = socket;
  }

  /// Waits until every row has run.
  Task<Receipt> end() {
    publisher_.channel().close(Ending::Complete);
    while (!outcome_->receipt) co_await outcome_->news.wait();
    co_return *outcome_->receipt;
  }

 private:
  struct Outcome {
    explicit Outcome(const net::Executor& executor) : news(executor) {}

    net::Signal news;
    std::optional<Receipt> receipt;
    std::weak_ptr<net::Socket> to_close;
  };

  net::Publisher publisher_;
  std::shared_ptr<Outcome> outcome_;
};

plan::InputId input_of(const Named& named) {
  const plan::StreamId stream = named.stream();
  return refusing_with(400, [&] { return named.worker->plan().input_of(stream, {}); });
}

FileFormat format_of(const Exchange& exchange) {
  const std::string type = exchange.content_type();
  if (type == "text/csv" || type == "text/tab-separated-values") return FileFormat::Csv;
  for (const std::string_view known : {"x-ndjson", "ndjson", "jsonl", "x-jsonlines", "jsonlines", "json"}) {
    if (type == fmt::format("application/{}", known)) return FileFormat::JsonLines;
  }
  throw HttpError(415, fmt::format("the Content-Type must be text/csv or application/x-ndjson, and is '{}'",
                                   excerpt(type)));
}

TextSettings text_settings_of(const Exchange& exchange, const TextSettings::Use& use) {
  Settings settings;
  // Many clients name one of these whatever they send.
  const std::string charset = exchange.charset();
  if (!charset.empty() && charset != "us-ascii" && charset != "iso-8859-1")
    settings.set({"encoding", charset});
  for (const auto& [key, value] : exchange.parameters()) settings.set({key, value});
  return refusing_with(400, [&] { return TextSettings::from(settings, use, {}); });
}

Task<> publish_body(Exchange& exchange, net::TextPublisher& text) {
  while (true) {
    std::optional<std::string_view> piece;
    try {
      piece = co_await exchange.read_body();
    } catch (...) {
      text.break_off();
      throw;
    }
    if (!piece) break;
    co_await text.write(*piece);
  }
  co_await text.end();
}

json::object answer_for(const Receipt& receipt, std::uint64_t skipped, const std::optional<HttpError>& fault,
                        json::array warnings) {
  json::object answer = fault ? error_object(fault->what()) : json::object();
  answer["accepted"] = receipt.accepted;
  answer["rejected"] = receipt.rejected;
  if (skipped != 0) answer["skipped"] = skipped;
  json::array& errors = answer["errors"].emplace_array();
  for (const auto& [row, source, code, message] : receipt.faults)
    errors.push_back(json::object{
        {"row", row}, {"source", source}, {"code", static_cast<int>(code)}, {"message", as_utf8(message)}});
  if (!warnings.empty()) answer["warnings"] = std::move(warnings);
  return answer;
}

Task<> take_remote_rows(net::WebSocket& peer, Worker& worker, plan::InputId input, Site& site,
                        std::shared_ptr<net::Socket> socket) {
  auto message = co_await peer.read();
  if (!message) co_return;
  const Hello hello = Hello::decode(*message);
  const plan::StreamId stream = worker.plan().inputs[input].stream;
  const net::RemoteRows::Subscriber subscriber{worker.plan().uri_of(stream), worker.plan().schema_of(stream),
                                               worker.settings().strict_bindings};
  net::RemoteRows rows(hello, subscriber, site.log);
  Publication publication(worker, unchecked_inflow(worker, input, hello.uri), true, socket->executor());
  publication.close_at_end_of_project(socket);
  std::string receipt = receipt_message(0);
  co_await peer.write(receipt);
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

Task<> post_rows(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
  const plan::Plan& plan = named.worker->plan();
  const plan::InputId input = input_of(named);
  const FileFormat format = format_of(exchange);
  if (exchange.request().header("idempotency-key"))
    throw HttpError(501, "Idempotency-Key needs data_dir, which is not supported yet");
  const auto time_column = plan.inputs[input].time_column;
  const TextTarget target{input_layout(plan, input), time_column,
                          text_settings_of(exchange, {format, time_column.has_value()})};
  const Counted publishing(site.publishers);
  Publication publication(*named.worker, {input, std::string(kBodyName)}, false,
                          exchange.socket()->executor());
  GatheringLog warnings;
  net::TextPublisher text(publication.publisher(), std::string(kBodyName), format, target, warnings);
  OrderWatch order(std::string(kBodyName), named.worker->settings().machine, true, warnings);
  text.watch = [&order](Batch& batch) { order.look_at(batch); };

  std::optional<HttpError> fault;
  try {
    co_await publish_body(exchange, text);
  } catch (const HttpError& error) {
    fault = error;
  } catch (const Error& error) {
    fault = HttpError(400, error.what());
  }
  const Receipt receipt = co_await publication.end();
  if (!receipt.is_complete) {
    const std::string failure = named.worker->stats().failure;
    fault = HttpError(503, failure.empty() ? "the project has ended" : failure);
  }
  const json::value answer = answer_for(receipt, text.skipped(), fault, warnings.messages);
  const int status = fault ? fault->status : 200;
  co_await exchange.answer(status, answer);
}

Task<> accept_publisher(Exchange& exchange, Site& site) {
  const Named named = Named::by(exchange, site);
  const plan::InputId input = input_of(named);
  exchange.take_over();
  exchange.socket()->never_expire();
  net::WebSocket peer(exchange.socket(), std::string(net::kPublishProtocol));
  co_await peer.accept(exchange.request());
  std::string fault;
  try {
    co_await take_remote_rows(peer, *named.worker, input, site, exchange.socket());
  } catch (const Error& error) {
    fault = error.what();
  }
  if (!fault.empty() && !exchange.socket()->is_closed())
    site.log.warning(
        fmt::format("a binding to {} has ended: {}", named.worker->plan().uri_of(named.stream()), fault));
  co_await peer.close(fault);
}

}  // namespace weir::server

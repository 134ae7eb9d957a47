// The route by which a client posts rows to a stream or a table.
#include <fmt/core.h>

#include "base/io/gzip.hpp"
#include "base/text.hpp"
#include "runtime/endpoints/reverse_order_check.hpp"
#include "server/http/request_log.hpp"
#include "server/routes.hpp"
#include "server/routes/publication.hpp"

namespace weir::server {
namespace {

namespace json = boost::json;

constexpr std::string_view kBodyName = "body";
constexpr std::string_view kTabSeparated = "text/tab-separated-values";

const Format& format_of(const Exchange& exchange, const Registry& registry) {
  const std::string type = exchange.content_type();
  if (const Format* format = find_format(registry, &Format::media_types, type)) return *format;
  throw HttpError(415, fmt::format("the Content-Type must be text/csv or application/x-ndjson, and is '{}'",
                                   excerpt(type)));
}

Settings settings_of(const Exchange& exchange, const Format& format) {
  Settings settings;
  // us-ascii and iso-8859-1 are ignored, because many clients declare them whatever they send.
  const std::string charset = exchange.charset();
  if (!charset.empty() && charset != "us-ascii" && charset != "iso-8859-1" &&
      std::ranges::count(format.source_keys, "encoding") != 0)
    settings.set({"encoding", charset});
  for (const auto& [key, value] : exchange.parameters()) settings.set({key, value});
  const Setting* header = settings.find("header");
  if (exchange.content_type() == kTabSeparated && header != nullptr && !header->as_flag() &&
      settings.find("delimiter") == nullptr)
    settings.set({"delimiter", "tab"});
  return settings;
}

// If the body breaks off, its incomplete last line is rejected, unless the request has an Idempotency-Key: a
// retry will then bring the whole line. Returns the body's size and checksum, which is computed only with a
// key.
Task<std::uint64_t> publish_body(Exchange& exchange, BodyPublisher& text, bool has_key) {
  std::uint64_t size = 0;
  std::uint32_t checksum = 0;
  while (true) {
    std::optional<std::string_view> piece;
    try {
      piece = co_await exchange.read_body();
    } catch (...) {
      if (!has_key) text.break_off();
      throw;
    }
    if (!piece) break;
    size += piece->size();
    if (has_key) checksum = crc32_of(*piece, checksum);
    co_await text.write(*piece);
  }
  co_await text.end();
  co_return size << 32U | checksum;
}

json::object response_for(const PublishAck& ack, std::uint64_t skipped, const std::optional<HttpError>& fault,
                          json::array warnings) {
  json::object answer = fault ? error_object(fault->what()) : json::object();
  answer["accepted"] = ack.accepted;
  answer["rejected"] = ack.rejected;
  if (ack.failed != 0) answer["failed"] = ack.failed;
  if (ack.late != 0) answer["late"] = ack.late;
  if (ack.repeated != 0) answer["repeated"] = ack.repeated;
  if (skipped != 0) answer["skipped"] = skipped;
  json::array& errors = answer["errors"].emplace_array();
  for (const auto& [row, source, code, message] : ack.faults) {
    json::object error{{"row", row}, {"source", source}};
    if (code) error["code"] = static_cast<int>(*code);
    error["message"] = as_utf8(message);
    errors.push_back(std::move(error));
  }
  if (!warnings.empty()) answer["warnings"] = std::move(warnings);
  return answer;
}

std::optional<std::string> idempotency_key(const Exchange& exchange, const StreamRef& stream_ref) {
  const auto key = exchange.request().header("idempotency-key");
  if (!key) return std::nullopt;
  if (stream_ref.worker->journal_handle() == nullptr && !stream_ref.project.partition_plan)
    throw HttpError(400, fmt::format("{} in the daemon's config", net::kKeyNeedsJournal));
  if (key->empty() || key->size() > net::kMaxIdempotencyKeyLength)
    throw HttpError(400,
                    fmt::format("an Idempotency-Key has from 1 to {} bytes", net::kMaxIdempotencyKeyLength));
  return std::string(*key);
}

std::unique_ptr<Publication> publication_for(const StreamRef& stream_ref,
                                             const std::optional<std::string>& key,
                                             const ServerContext& context) {
  InputRoute route =
      InputRoute::of_source(stream_ref.project.plan, stream_ref.input(), std::string(kBodyName));
  if (stream_ref.project.partition_plan)
    return std::make_unique<Publication>(*context.catalog.cluster(), std::move(route), stream_ref.input(),
                                         key, context.executor);
  if (key) route.mark = fmt::format("key:{}:{}", route.source.input, *key);
  route.is_request = true;
  return std::make_unique<Publication>(*stream_ref.worker, std::move(route), Publication::Sender::Client,
                                       context.executor);
}

HttpError why_incomplete(const StreamRef& stream_ref, const PublishAck& ack) {
  if (!ack.failure.empty()) return {503, ack.failure};
  const ProjectStats stats = stream_ref.worker->status().stats();
  if (!stats.has_ended) return {409, "a deploy has removed the input " + stream_ref.path};
  return {503, stats.failure.empty() ? "the project has ended" : stats.failure};
}

}  // namespace

Task<> post_rows(Exchange& exchange, ServerContext& context) {
  const StreamRef stream_ref = StreamRef::from_request(exchange, context);
  const plan::Plan& plan = stream_ref.plan();
  const plan::InputId input = stream_ref.input();
  const Registry& registry = context.catalog.registry();
  const Format& format = format_of(exchange, registry);
  const std::optional<std::string> key = idempotency_key(exchange, stream_ref);
  RequestLog warnings;
  const Settings settings = settings_of(exchange, format);
  BodyPublisher text(format,
                     {.settings = settings,
                      .folder = {},
                      .stream_name = stream_ref.path,
                      .layout = input_layout(plan, input),
                      .time_column = stored_time_column(plan, input),
                      .files = context.catalog.files(),
                      .log = warnings,
                      .registry = registry,
                      .is_table = plan.streams[stream_ref.stream()].role == plan::Stream::Role::Table,
                      .carrier = Carrier::Request,
                      .preview = {stream_ref.project.plan, input}},
                     std::string(kBodyName));
  const ScopedCount publishing(context.publishers, context.ends);
  const std::unique_ptr<Publication> publication = publication_for(stream_ref, key, context);
  Channel& channel = publication->publisher().channel();
  if (key) channel.filling().add_control_message({ControlMessage::Kind::Start});
  text.attach(publication->publisher());
  if (!exchange.request().content_length()) text.never_hold_rows();
  ReverseOrderCheck order(std::string(kBodyName), stream_ref.project.settings.executor, InputMode::Live,
                          warnings);
  text.watch = [&order](Batch& batch) { order.check(batch); };

  std::optional<HttpError> fault;
  try {
    const std::uint64_t body_hash = co_await publish_body(exchange, text, key.has_value());
    if (key) channel.announce({.kind = ControlMessage::Kind::Whole, .body_hash = body_hash});
  } catch (const HttpError& error) {
    fault = error;
  } catch (const Error& error) {
    fault = HttpError(400, error.what());
  }
  const PublishAck ack = co_await publication->end();
  if (ack.is_conflict) fault = HttpError(422, "an earlier request with this Idempotency-Key had other rows");
  if (!ack.is_complete || !ack.failure.empty()) fault = why_incomplete(stream_ref, ack);
  const json::value answer = response_for(ack, text.skipped(), fault, warnings.messages);
  const int status = fault ? fault->status : 200;
  co_await exchange.respond(status, answer);
}

}  // namespace weir::server

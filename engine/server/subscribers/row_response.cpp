#include "server/subscribers/row_response.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/server_context.hpp"

namespace weir::server {
namespace {

constexpr std::size_t kMaxWriteBytes = std::size_t{256} * 1024;
constexpr std::size_t kRowsPerWrite = 256;
constexpr std::size_t kMaxSubscriberMessageBytes = 4096;

const Format* format_for(const Exchange& exchange, const Registry& registry) {
  const auto& formats = detail::Extensions::of(registry).formats;
  const Format* json = formats.at("jsonl").get();
  if (!exchange.wants_web_socket()) {
    for (const auto& [name, format] : formats) {
      if (format.get() != json && format->encoder && !format->media_types.empty() &&
          exchange.header_contains("accept", format->media_types.front()))
        return format.get();
    }
    return json;
  }
  const auto protocols = exchange.request().header("sec-websocket-protocol");
  if (!protocols) return json;
  if (exchange.header_contains("sec-websocket-protocol", net::kSubscribeProtocol)) return nullptr;
  throw HttpError(400, fmt::format("this daemon does not speak '{}', but {} and {}", excerpt(*protocols),
                                   net::kSubscribeProtocol, net::kPublishProtocol));
}

std::uint64_t sample_of(const Exchange& exchange, const Encoding& encoding) {
  const auto given = exchange.parameters().find("sample");
  if (given == exchange.parameters().end()) return 0;
  const std::uint64_t rows = whole_number(given->second, "'sample'");
  if (rows == 0) throw HttpError(400, "'sample' cannot be 0");
  if (!encoding.is_json()) throw HttpError(406, "only JSON can say how many rows a sample leaves out");
  return rows;
}

/// Ends the outbox when the client disconnects. While a stream is quiet, only a read can detect that.
Task<> watch_for_disconnect(std::shared_ptr<net::ByteStream> stream, std::weak_ptr<Outbox> watched) {
  try {
    for (bool is_open = true; is_open;) {
      const auto ignored = co_await stream->read();
      is_open = ignored.has_value();
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has left all the same.
  }
  if (const auto outbox = watched.lock()) outbox->end("the client has closed the connection");
}

}  // namespace

RowResponse::RowResponse(Exchange& exchange, const ServerContext& context)
    : exchange_(exchange),
      settings_(context.settings),
      encoding_{format_for(exchange, context.catalog.registry()),
                !exchange.parameters().contains("spreadsheet") || exchange.flag("spreadsheet"), &context},
      sample_(sample_of(exchange, encoding_)) {}

void RowResponse::refuse_binary() const {
  if (encoding_.is_binding()) throw HttpError(400, "only a stream can be bound to another daemon");
}

Task<> RowResponse::start(const std::string& stream, const RowLayout& layout) {
  encoder_.emplace(encoding_, stream, layout);
  exchange_.take_over();
  exchange_.socket()->never_expire();
  if (exchange_.wants_web_socket()) {
    web_socket_ = std::make_shared<net::WebSocket>(
        exchange_.socket(), std::string(encoding_.is_binding() ? net::kSubscribeProtocol : ""));
    web_socket_->limit_messages(kMaxSubscriberMessageBytes);
    co_await web_socket_->accept(exchange_.request());
    co_return;
  }
  net::Headers& headers = exchange_.headers;
  const bool names_charset = encoding_.format->media_types.front().starts_with("text/");
  std::ranges::move(
      common_headers(encoding_.format->media_types.front() + (names_charset ? "; charset=utf-8" : "")),
      std::back_inserter(headers));
  headers.emplace_back("Connection", "close");
  if (exchange_.request().is_http_1_1()) headers.emplace_back("Transfer-Encoding", "chunked");
  co_await exchange_.start_streaming();
  co_await write_text(encoder_->header());
}

Task<> RowResponse::write_text(std::string_view lines) {
  if (web_socket_) {
    for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
         lines.remove_prefix(end + 1))
      co_await web_socket_->write(lines.substr(0, end));
  } else if (!exchange_.request().is_http_1_1()) {
    co_await exchange_.socket()->write(lines);
  } else if (!lines.empty()) {
    std::string chunk;
    net::append_chunk(chunk, lines);
    co_await exchange_.socket()->write(chunk);
  }
}

Task<> RowResponse::write(const RowSet& rows) {
  std::vector<Batch::Entry> part;
  for (const std::byte* const& row : rows.rows()) {
    part.push_back({.row = row});
    if (part.size() < kRowsPerWrite && &row != &rows.rows().back()) continue;
    const std::string bytes = encoder_->encoded(part);
    co_await write(bytes);
    part.clear();
  }
}

Task<> RowResponse::write(std::string_view encoded) {
  exchange_.socket()->expire_after(settings_.request_timeout);
  if (encoding_.is_binding()) {
    co_await web_socket_->write(encoded);
  } else {
    co_await write_text(encoded);
  }
  exchange_.socket()->never_expire();
}

Task<std::string> RowResponse::write_all(std::shared_ptr<Outbox> outbox) {
  const std::shared_ptr<net::ByteStream> stream =
      web_socket_ ? std::shared_ptr<net::ByteStream>(web_socket_) : exchange_.socket();
  net::spawn(exchange_.socket()->executor(), watch_for_disconnect(stream, outbox));
  // Once the subscription ends, a stalled client has request_timeout to read the remaining rows and the
  // reason.
  outbox->on_end = [socket = exchange_.socket(), time = settings_.request_timeout] {
    socket->expire_after(time);
  };
  if (outbox->end_reason) outbox->on_end();
  while (!outbox->pieces.empty() || !outbox->end_reason) {
    if (outbox->pieces.empty()) {
      co_await outbox->wakeup.wait();
    } else if (encoding_.is_binding()) {
      const Outbox::Piece message = outbox->take();
      co_await web_socket_->write(*message);
    } else {
      std::string lines;
      while (!outbox->pieces.empty() && lines.size() < kMaxWriteBytes) lines += *outbox->take();
      co_await write_text(lines);
    }
  }
  co_return *outbox->end_reason;
}

// A client that accepts trailers gets the reason in one. Any other gets it as a last line of text, and the
// body lacks its final chunk, so that the client cannot mistake the rows for a complete result.
Task<> RowResponse::end(std::string reason) {
  if (web_socket_) co_return co_await web_socket_->close(reason);
  std::string last = "0\r\n\r\n";
  if (reason.empty()) {
    const std::string footer = encoder_->footer();
    co_await write(footer);
  } else {
    const std::string error = boost::json::serialize(error_object(reason));
    if (!exchange_.header_contains("te", "trailers")) {
      last = encoding_.format->framing == Format::Framing::Lines ? error + "\n" : "";
      co_return co_await write_text(last);
    }
    last = fmt::format("0\r\nWeir-Error: {}\r\n\r\n", error);
  }
  if (exchange_.request().is_http_1_1()) co_await exchange_.socket()->write(last);
}

}  // namespace weir::server

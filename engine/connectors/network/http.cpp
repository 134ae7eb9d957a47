#include "connectors/network/http.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

std::string with_headers(std::string head, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      throw Error(fmt::format("the header {} cannot hold a line end", name));
    head += fmt::format("{}: {}\r\n", name, value);
  }
  return head + "\r\n";
}

}  // namespace

class HttpReader::Parser {
 public:
  virtual ~Parser() = default;

  virtual std::size_t parse(std::string_view bytes, error_code& error) = 0;
  virtual void parse_end(error_code& error) = 0;

  std::string method;
  std::string target;
  int status = 0;
  int version = 0;
  std::map<std::string, std::string> headers;
  std::optional<std::uint64_t> content_length;
  bool keeps_alive = false;
  bool has_header = false;
  bool is_done = false;
  /// The piece of the body that the last `parse` found. It points into the bytes that were parsed.
  std::string_view body;
};

template <bool is_request>
class HttpReader::BeastParser final : public Parser, http::basic_parser<is_request> {
  using Beast = http::basic_parser<is_request>;

 public:
  BeastParser() {
    Beast::header_limit(kMaxHeaderBytes);
    Beast::body_limit(boost::none);
  }

  std::size_t parse(std::string_view bytes, error_code& error) override {
    return Beast::put(asio::buffer(bytes), error);
  }
  void parse_end(error_code& error) override { Beast::put_eof(error); }

 private:
  void on_request_impl(http::verb /*verb*/, Text its_method, Text its_target, int its_version,
                       error_code& /*error*/) override {
    method = its_method;
    target = its_target;
    version = its_version;
  }
  void on_response_impl(int code, Text /*reason*/, int its_version, error_code& /*error*/) override {
    status = code;
    version = its_version;
  }
  // Repeated headers are joined into a list, so a repeated Host or Authorization matches nothing.
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
    const auto [header, is_new] = headers.try_emplace(lower_case(name), value);
    if (!is_new) header->second.append(", ").append(value);
  }
  void on_header_impl(error_code& /*error*/) override {
    has_header = true;
    keeps_alive = Beast::keep_alive();
    if (const auto length = Beast::content_length()) Parser::content_length = *length;
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {}
  std::size_t on_body_impl(Text piece, error_code& /*error*/) override {
    body = piece;
    return piece.size();
  }
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text piece, error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_finish_impl(error_code& /*error*/) override { Parser::is_done = true; }
};

HttpReader::HttpReader(Socket& socket, Of kind) : socket_(socket), kind_(kind) {}
HttpReader::~HttpReader() = default;

Task<bool> HttpReader::advance() {
  if (needs_more_ || unparsed_.empty()) {
    kept_ = std::string(unparsed_);
    unparsed_ = kept_;
    const auto bytes = co_await socket_.read();
    if (!bytes) co_return false;
    unparsed_ = kept_.empty() ? *bytes : std::string_view(kept_.append(*bytes));
  }
  error_code error;
  unparsed_.remove_prefix(parser_->parse(unparsed_, error));
  needs_more_ = error == http::error::need_more;
  if (error == http::error::header_limit || (needs_more_ && unparsed_.size() > kMaxHeaderBytes))
    throw HttpError(
        431, fmt::format("the header is larger than {}, which is the limit", size_text(kMaxHeaderBytes)));
  if (error && !needs_more_) throw HttpError(400, fmt::format("this is not HTTP: {}", error.message()));
  co_return true;
}

Task<bool> HttpReader::read_header() {
  if (kind_ == Of::Requests) {
    parser_ = std::make_unique<BeastParser<true>>();
  } else {
    parser_ = std::make_unique<BeastParser<false>>();
  }
  while (!parser_->has_header) {
    const bool is_open = co_await advance();
    if (!is_open) co_return false;
  }
  co_return true;
}

Task<std::optional<std::string_view>> HttpReader::read_body() {
  parser_->body = {};
  while (parser_->body.empty() && !parser_->is_done) {
    const bool is_open = co_await advance();
    error_code error;
    if (!is_open) parser_->parse_end(error);
    if (error) throw Error("the connection ended in the middle of the body");
  }
  if (parser_->body.empty()) co_return std::nullopt;
  co_return parser_->body;
}

Task<std::string> HttpReader::read_whole_body(std::size_t limit) {
  std::string whole;
  while (content_length().value_or(whole.size()) <= limit) {
    const auto piece = co_await read_body();
    if (!piece) co_return whole;
    whole += *piece;
  }
  throw HttpError(413, fmt::format("the body is larger than {}, which is the limit", size_text(limit)));
}

bool HttpReader::has_begun() const { return !unparsed_.empty() || parser_->version != 0; }
const std::string& HttpReader::method() const { return parser_->method; }
const std::string& HttpReader::target() const { return parser_->target; }
int HttpReader::status() const { return parser_->status; }
bool HttpReader::is_http_1_1() const { return parser_->version >= 11; }
std::optional<std::uint64_t> HttpReader::content_length() const { return parser_->content_length; }
bool HttpReader::is_done() const { return parser_->is_done; }
bool HttpReader::keeps_alive() const { return parser_->keeps_alive; }

std::optional<std::string_view> HttpReader::header(const std::string& name) const {
  const auto found = parser_->headers.find(name);
  return found == parser_->headers.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::string response_head(int status, const Headers& headers) {
  const std::string_view reason = http::obsolete_reason(static_cast<http::status>(status));
  return with_headers(fmt::format("HTTP/1.1 {} {}\r\n", status, reason), headers);
}

std::string request_head(std::string_view method, std::string_view target, const Headers& headers) {
  return with_headers(fmt::format("{} {} HTTP/1.1\r\n", method, target), headers);
}

void append_chunk(std::string& out, std::string_view bytes) {
  fmt::format_to(std::back_inserter(out), "{:x}\r\n", bytes.size());
  out.append(bytes).append("\r\n");
}

}  // namespace weir::net

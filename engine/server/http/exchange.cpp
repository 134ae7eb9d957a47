#include "server/http/exchange.hpp"

#include <charconv>
#include <ranges>

#include <boost/json/serialize.hpp>
#include <boost/url/parse.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir::server {
namespace {

std::string without_parameters(std::string_view item) {
  return lower_case(trimmed(item.substr(0, item.find(';'))));
}

[[noreturn]] void refuse_large_body(std::size_t limit) {
  throw HttpError(413, fmt::format("the body is larger than {}, which is the limit", size_text(limit)));
}

[[noreturn]] void refuse_slow_body() {
  throw HttpError(408, "the body took longer than request_timeout to come");
}

}  // namespace

std::uint64_t whole_number(std::string_view text, std::string_view what) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    throw HttpError(400, fmt::format("{} must be a whole number, and is '{}'", what, excerpt(text)));
  return number;
}

net::Headers common_headers(std::string_view content_type) {
  return {{"Content-Type", std::string(content_type)},
          {"Cache-Control", "no-store"},
          {"X-Content-Type-Options", "nosniff"}};
}

boost::json::object error_object(std::string_view message) {
  constexpr std::string_view kSeverity = "error: ";
  return {{"error", as_utf8(message.substr(message.starts_with(kSeverity) ? kSeverity.size() : 0))}};
}

std::string raw_error_response(const HttpError& error, std::string_view method) {
  const std::string body = boost::json::serialize(error_object(error.what())) + "\n";
  net::Headers headers = common_headers("application/json");
  headers.insert(headers.end(), {{"Content-Length", std::to_string(body.size())}, {"Connection", "close"}});
  return net::response_head(error.status, headers) + (method == "HEAD" ? "" : body);
}

Exchange::Exchange(std::shared_ptr<net::Socket> socket, net::HttpReader& request,
                   const ServerSettings& settings)
    : socket_(std::move(socket)), request_(request), settings_(settings) {
  const auto url = boost::urls::parse_origin_form(request.target());
  if (!url)
    throw HttpError(400, fmt::format("'{}' is not a path; in one, a % is written %25",
                                     excerpt(masked_url(request.target()))));
  for (const std::string& segment : url->segments()) path_.push_back(segment);
  if (!path_.empty() && path_.back().empty()) path_.pop_back();
  for (const auto& parameter : url->params()) {
    if (!parameter.key.empty()) parameters_[parameter.key] = parameter.has_value ? parameter.value : "true";
  }
}

void Exchange::allow_parameters(const std::function<bool(std::string_view)>& is_allowed) const {
  for (const auto& [name, value] : parameters_) {
    if (is_allowed(name)) continue;
    throw HttpError(400, fmt::format("this route has no parameter '{}'", excerpt(name)));
  }
}

bool Exchange::flag(const std::string& name) const {
  const auto found = parameters_.find(name);
  if (found == parameters_.end() || found->second == "false") return false;
  if (found->second != "true") throw HttpError(400, fmt::format("'{}' must be true or false", name));
  return true;
}

std::string Exchange::content_type() const {
  return without_parameters(request_.header("content-type").value_or(""));
}

std::string Exchange::charset() const {
  constexpr std::string_view kKey = "charset=";
  std::string type = lower_case(request_.header("content-type").value_or(""));
  std::erase(type, '"');
  const std::size_t at = type.find(kKey);
  return at == std::string::npos ? "" : without_parameters(type.substr(at + kKey.size()));
}

bool Exchange::header_contains(const std::string& header, std::string_view item) const {
  return std::ranges::any_of(
      request_.header(header).value_or("") | std::views::split(','),
      [&](const auto& listed) { return without_parameters({listed.begin(), listed.end()}) == item; });
}

Task<> Exchange::start_body(std::size_t limit) {
  socket_->expire_after(settings_.request_timeout);
  if (std::exchange(has_started_body_, true)) co_return;
  if (request_.content_length() > limit) refuse_large_body(limit);
  if (lower_case(request_.header("content-encoding").value_or("identity")) != "identity")
    throw HttpError(415, "a compressed body is not supported");
  if (header_contains("expect", "100-continue")) co_await socket_->write("HTTP/1.1 100 Continue\r\n\r\n");
}

Task<std::optional<std::string_view>> Exchange::read_body() {
  co_await start_body(settings_.max_body);
  try {
    const auto piece = co_await request_.read_body();
    body_size_ += piece.value_or("").size();
    if (body_size_ > settings_.max_body) refuse_large_body(settings_.max_body);
    co_return piece;
  } catch (const net::TimedOut&) {
    refuse_slow_body();
  }
}

Task<std::string> Exchange::read_whole_body(std::size_t limit) {
  limit = std::min(limit, settings_.max_body);
  co_await start_body(limit);
  try {
    co_return co_await request_.read_whole_body(limit);
  } catch (const net::TimedOut&) {
    refuse_slow_body();
  }
}

Task<> Exchange::respond(int status, std::string_view content_type, std::string body) {
  has_responded_ = true;
  closes_connection_ = !request_.is_done() || !request_.keeps_alive();
  std::ranges::move(common_headers(content_type), std::back_inserter(headers));
  headers.emplace_back("Content-Length", std::to_string(body.size()));
  headers.emplace_back("Connection", closes_connection_ ? "close" : "keep-alive");
  const std::string bytes = net::response_head(status, headers) + (is_head() ? "" : body);
  socket_->expire_after(settings_.request_timeout);
  co_await socket_->write(bytes);
}

Task<> Exchange::start_streaming() {
  const std::string head = net::response_head(200, headers);
  co_await socket_->write(head);
  if (is_head()) throw HeadResponseSent();
}

Task<> Exchange::respond(int status, const boost::json::value& body) {
  return respond(status, "application/json", boost::json::serialize(body) + "\n");
}

}  // namespace weir::server

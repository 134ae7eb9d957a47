#include "cli/client.hpp"

#include <algorithm>
#include <utility>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "cli/job.hpp"
#include "connectors/common/cleartext.hpp"

namespace weir::cli {
namespace {

/// Cuts CSV or JSON Lines text off after a number of rows. A line break in a quoted CSV cell does not end a
/// row.
class RowCounter {
 public:
  RowCounter(bool is_csv, std::uint64_t lines) : is_csv_(is_csv), lines_left_(lines) {}

  bool is_done() const { return lines_left_ == 0; }
  std::string_view within_limit(std::string_view text) {
    std::size_t size = 0;
    for (; size < text.size() && !is_done(); ++size) {
      is_quoted_ ^= is_csv_ && text[size] == '"';
      lines_left_ -= text[size] == '\n' && !is_quoted_ ? 1 : 0;
    }
    return text.substr(0, size);
  }

 private:
  bool is_csv_;
  std::uint64_t lines_left_;
  bool is_quoted_ = false;
};

}  // namespace

net::HttpRequest request_for(const Arguments& arguments, UriScope scope, std::string method,
                             std::string_view route) {
  const std::string_view uri = arguments.uri;
  const bool has_tls = uri.starts_with("weirs://");
  std::string_view rest = uri.substr(std::min(uri.size(), uri.find("//") + 2));
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const std::size_t host_end = std::min(rest.find('/'), rest.size());
  const auto parts = std::ranges::count(rest, '/');
  const bool fits = scope == UriScope::Stream
                        ? parts >= 2
                        : parts == 1 || (parts == 0 && scope == UriScope::DaemonOrProject);
  if (!(has_tls || uri.starts_with("weir://")) || !fits) {
    fail_at({}, fmt::format("'{}' is not the URI that this command takes", excerpt(masked_url(uri))),
            fmt::format("write weir://HOST:PORT{}", scope == UriScope::Stream    ? "/PROJECT/STREAM"
                                                    : scope == UriScope::Project ? "/PROJECT"
                                                                                 : ""));
  }
  if (!has_tls && !arguments.ca_file.empty()) fail_at({}, "--ca is for a URI with weirs://");
  const net::Address address = net::Address::parse(rest.substr(0, host_end), {}, net::kDaemonPort);
  if (!arguments.token.empty() && !has_tls && !address.is_loopback() && !arguments.tls_elsewhere)
    fail_in_the_clear({}, "the token", address.host, "write weirs://", "give --tls-elsewhere");
  return {address, has_tls ? net::client_tls(arguments.ca_file) : nullptr, arguments.token, std::move(method),
          std::string(route) + net::percent_encoded(rest.substr(host_end))};
}

void set_body(net::HttpRequest& request, std::string content_type, const std::string& text) {
  request.content_type = std::move(content_type);
  request.body = [rest = std::optional<std::string_view>(text)]() mutable {
    return std::exchange(rest, std::nullopt);
  };
}

boost::json::object json_of(const net::HttpResponse& answer) {
  boost::system::error_code malformed;
  boost::json::value parsed = boost::json::parse(answer.body, malformed);
  if (!parsed.is_object())
    throw Error(fmt::format("the answer, with status {}, is not a daemon's: {}", answer.status,
                            excerpt(answer.body)));
  return std::move(parsed.get_object());
}

void throw_if_failed(const net::HttpResponse& answer) {
  constexpr int kUnauthorized = 401;
  if (answer.status / 100 == 2) return;
  const std::string message(json_of(answer).at("error").as_string());
  // A compiler diagnostic already includes its location and severity.
  if (message.find(": error: ") != std::string::npos) throw DiagnosticError(message);
  fail_at({}, message, answer.status == kUnauthorized ? "set WEIR_TOKEN, or give --token" : "");
}

ExitStatus print_rows(net::HttpRequest request, const Arguments& arguments, FileSystem& files) {
  const bool is_csv = arguments.format == "csv";
  request.accept = is_csv ? "text/csv" : "application/x-ndjson";
  for (const std::string& text : arguments.options) {
    const Assignment option = split_assignment(text, "--option KEY=VALUE");
    request.target += fmt::format("{}{}={}", request.target.find('?') == std::string::npos ? '?' : '&',
                                  net::percent_encoded(option.name), net::percent_encoded(option.value));
  }
  std::optional<RowCounter> counter;
  if (arguments.limit != 0) counter.emplace(is_csv, arguments.limit + (is_csv ? 1 : 0));
  const auto output = files.create(std::string(kStandardStream));
  throw_if_failed(net::send_request(request, [&](std::string_view text) {
    output->write(counter ? counter->within_limit(text) : text);
    return !counter || !counter->is_done();
  }));
  output->close();
  return ExitStatus::Done;
}

}  // namespace weir::cli

// One HTTP request and its response, and helpers for parameters and error responses.
#pragma once

#include <boost/json/value.hpp>

#include "connectors/network/http.hpp"
#include "server/settings.hpp"

namespace weir::server {

using net::HttpError;
using net::Task;

/// Thrown once the headers for a HEAD request have been sent, to end a streaming route before it writes a
/// body.
struct HeadResponseSent {};

/// A route reads its request and writes its response through an Exchange, on the network thread.
class Exchange {
 public:
  /// Throws an HttpError if the request's target is not a path.
  Exchange(std::shared_ptr<net::Socket> socket, net::HttpReader& request, const ServerSettings& settings);

  const std::shared_ptr<net::Socket>& socket() const { return socket_; }
  const net::HttpReader& request() const { return request_; }
  /// The segments of the URL's path, percent-decoded.
  const std::vector<std::string>& path() const { return path_; }

  /// The parameters of the URL's query string. A parameter with no value has the value "true".
  const std::map<std::string, std::string>& parameters() const { return parameters_; }
  /// Throws an HttpError if the request has a parameter that `is_allowed` rejects.
  void allow_parameters(const std::function<bool(std::string_view)>& is_allowed) const;
  /// Returns a boolean parameter, or false if it is absent. Throws an HttpError if it is neither true nor
  /// false.
  bool flag(const std::string& name) const;
  /// The media type of the body, in lower case and without parameters such as charset.
  std::string content_type() const;
  /// The charset of the body, or empty if the Content-Type names none.
  std::string charset() const;
  /// Returns whether the comma-separated request header has `item`, which must be in lower case.
  bool header_contains(const std::string& header, std::string_view item) const;
  bool is_head() const { return request_.method() == "HEAD"; }
  bool wants_web_socket() const { return !is_head() && header_contains("upgrade", "websocket"); }

  // Both ways of reading the body throw an HttpError if it is too large or arrives too slowly.
  /// Returns the next piece of the body, or nothing at its end. Each piece must arrive within
  /// request_timeout.
  Task<std::optional<std::string_view>> read_body();
  /// Returns the whole body, all of which must arrive within request_timeout.
  Task<std::string> read_whole_body(std::size_t limit);

  Task<> respond(int status, std::string_view content_type, std::string body);
  Task<> respond(int status, const boost::json::value& body);
  /// Sends `headers` with the status 200, for a body that the caller streams. Throws HeadResponseSent if the
  /// method is HEAD.
  Task<> start_streaming();
  /// Declares that the caller writes the response directly to the socket. The connection closes afterwards.
  void take_over() { has_responded_ = closes_connection_ = true; }
  bool has_responded() const { return has_responded_; }
  bool closes_connection() const { return closes_connection_; }

  /// The headers of the response.
  net::Headers headers;

 private:
  Task<> start_body(std::size_t limit);

  std::shared_ptr<net::Socket> socket_;
  net::HttpReader& request_;
  const ServerSettings& settings_;
  std::vector<std::string> path_;
  std::map<std::string, std::string> parameters_;
  std::size_t body_size_ = 0;
  bool has_started_body_ = false;
  bool has_responded_ = false;
  bool closes_connection_ = false;
};

/// Parses a non-negative integer, or throws an HttpError whose message calls the value `what`.
std::uint64_t whole_number(std::string_view text, std::string_view what);

/// Returns the headers that every response has.
net::Headers common_headers(std::string_view content_type);
/// Returns the body of an error response: `{"error": message}`.
boost::json::object error_object(std::string_view message);
/// Returns the bytes of a whole error response, for a connection that has no valid request and is about to
/// close. `method` is empty if it is unknown.
std::string raw_error_response(const HttpError& error, std::string_view method);

/// Returns the result of `work`. If `work` throws a diagnostic, it becomes an HttpError with `status`.
template <class Work>
decltype(auto) with_error_status(int status, const Work& work) {
  try {
    return work();
  } catch (const DiagnosticError& error) {
    throw HttpError(status, error.what());
  }
}

}  // namespace weir::server

#pragma once

#include <boost/json/value.hpp>

#include "connectors/network/http.hpp"
#include "server/settings.hpp"

namespace weir::server {

using net::HttpError;
using net::Task;

/// Thrown through a route that streams, once the headers of a HEAD request are sent, to end it there.
struct HeadAnswered {};

/// One request and its answer.
class Exchange {
 public:
  /// Throws an HttpError for a target that is no path.
  Exchange(std::shared_ptr<net::Socket> socket, net::HttpReader& request, const ServerSettings& settings);

  const std::shared_ptr<net::Socket>& socket() const { return socket_; }
  const net::HttpReader& request() const { return request_; }
  /// Decoded.
  const std::vector<std::string>& path() const { return path_; }

  /// Of the query.
  const std::map<std::string, std::string>& parameters() const { return parameters_; }
  /// Throws an HttpError for any other.
  void allow_parameters(bool (*is_allowed)(std::string_view)) const;
  /// Throws an HttpError unless it is absent, true or false.
  bool flag(const std::string& name) const;
  /// In lower case, without its parameters.
  std::string content_type() const;
  /// Empty if the Content-Type names none.
  std::string charset() const;
  /// Whether the header, a list, has that item.
  bool lists(const std::string& header, std::string_view item) const;
  bool is_head() const { return request_.method() == "HEAD"; }
  bool wants_web_socket() const { return !is_head() && lists("upgrade", "websocket"); }

  // These throw an HttpError for a body that is too large or too slow.
  /// Each piece has request_timeout to come.
  Task<std::optional<std::string_view>> read_body();
  /// All of it has.
  Task<std::string> read_whole_body(std::size_t limit);

  Task<> answer(int status, std::string_view content_type, std::string body);
  Task<> answer(int status, const boost::json::value& body);
  /// Sends `headers` with the status 200, for a body that the caller streams. Throws HeadAnswered for HEAD.
  Task<> start_streaming();
  /// For an answer that is written to the socket directly, after which the connection ends.
  void take_over() { is_answered_ = is_last_ = true; }
  bool is_answered() const { return is_answered_; }
  bool is_last() const { return is_last_; }

  /// For the answer.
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
  bool is_answered_ = false;
  bool is_last_ = false;
};

/// Throws an HttpError that names it `what`.
std::uint64_t whole_number(std::string_view text, std::string_view what);

/// What every answer has.
net::Headers usual_headers(std::string_view content_type);
/// `{"error": ...}`
boost::json::object error_object(std::string_view message);
/// For a connection that has no request to answer, and then ends. `method` is empty if it is unknown.
std::string lone_refusal(const HttpError& error, std::string_view method);

/// Gives what `work` does, but a diagnostic becomes an HttpError with that status.
template <class Work>
decltype(auto) refusing_with(int status, const Work& work) {
  try {
    return work();
  } catch (const DiagnosticError& error) {
    throw HttpError(status, error.what());
  }
}

}  // namespace weir::server

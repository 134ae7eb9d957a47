// HTTP/1.1, for both ends. Beast parses it.
#pragma once

#include <map>

#include "connectors/network/http_error.hpp"
#include "connectors/network/socket.hpp"

namespace weir::net {

constexpr std::size_t kLargestHeader = std::size_t{16} * 1024;

using Headers = std::vector<std::pair<std::string, std::string>>;

/// Reads the requests or the responses of one connection. Throws an HttpError for what is not HTTP.
class HttpReader {
 public:
  enum class Of { Requests, Responses };

  HttpReader(Socket& socket, Of kind);
  ~HttpReader();

  /// Of the next message. Gives false if the connection ends before it.
  Task<bool> read_header();
  /// The next piece, which is valid until the next call. Nothing at the end.
  Task<std::optional<std::string_view>> read_body();
  /// Throws an HttpError past the limit.
  Task<std::string> read_whole_body(std::size_t limit);

  /// Whether any of the next message has come.
  bool has_begun() const;
  const std::string& method() const;
  const std::string& target() const;
  int status() const;
  bool is_http_1_1() const;
  /// Also a trailer, once the body is read. The name is in lower case.
  std::optional<std::string_view> header(const std::string& name) const;
  std::optional<std::uint64_t> content_length() const;
  bool is_done() const;
  bool keeps_alive() const;

 private:
  class Parser;
  template <bool is_request>
  class BeastParser;

  /// Parses what is at hand, or else reads more. Gives false at the connection's end.
  Task<bool> advance();

  Socket& socket_;
  Of kind_;
  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
  std::size_t parsed_ = 0;
  bool needs_more_ = false;
};

// Values must have no line ends.
std::string response_head(int status, const Headers& headers);
std::string request_head(std::string_view method, std::string_view target, const Headers& headers);

/// An empty one ends the body.
void append_chunk(std::string& out, std::string_view bytes);

}  // namespace weir::net

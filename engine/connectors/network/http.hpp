// Reads and writes HTTP/1.1 messages, for clients and servers. Only http.cpp includes Beast's parser, which
// keeps the build short.
#pragma once

#include <map>

#include "connectors/network/http_error.hpp"
#include "connectors/network/socket.hpp"

namespace weir::net {

constexpr std::size_t kMaxHeaderBytes = std::size_t{16} * 1024;

using Headers = std::vector<std::pair<std::string, std::string>>;

/// Reads the requests or the responses of one connection. Throws an HttpError for what is not HTTP.
class HttpReader {
 public:
  enum class Of { Requests, Responses };

  HttpReader(Socket& socket, Of kind);
  ~HttpReader();

  /// Reads the next message's header. Returns false if the connection ends first.
  Task<bool> read_header();
  /// Returns the next piece of the body, which is valid until the next call, or nothing at the body's end.
  Task<std::optional<std::string_view>> read_body();
  /// Throws an HttpError if the body is larger than `limit`.
  Task<std::string> read_whole_body(std::size_t limit);

  /// Whether any of the next message has come.
  bool has_begun() const;
  const std::string& method() const;
  const std::string& target() const;
  int status() const;
  bool is_http_1_1() const;
  /// Finds a header, or a trailer once the body has been read. `name` must be in lower case.
  std::optional<std::string_view> header(const std::string& name) const;
  std::optional<std::uint64_t> content_length() const;
  bool is_done() const;
  bool keeps_alive() const;

 private:
  class Parser;
  template <bool is_request>
  class BeastParser;

  /// Parses the buffered bytes, after reading more if necessary. Returns false at the connection's end.
  Task<bool> advance();

  Socket& socket_;
  Of kind_;
  std::unique_ptr<Parser> parser_;
  /// It points into the socket's buffer, or into `kept_` for bytes that had to outlast a read.
  std::string_view unparsed_;
  std::string kept_;
  bool needs_more_ = false;
};

// These format a start line and headers. They throw an Error if a header's value contains a line end.
std::string response_head(int status, const Headers& headers);
std::string request_head(std::string_view method, std::string_view target, const Headers& headers);

/// Appends one chunk of a chunked body. An empty chunk ends the body.
void append_chunk(std::string& out, std::string_view bytes);

}  // namespace weir::net

// The HTTP client code shared by the commands that talk to a daemon.
#pragma once

#include <boost/json/object.hpp>

#include "base/diagnostics.hpp"
#include "cli/commands.hpp"
#include "connectors/network/http_client.hpp"

namespace weir::cli {

/// What a command's URI must name.
enum class UriScope { DaemonOrProject, Project, Stream };

/// Returns a request whose path is `route`, followed by the project or stream that the URI names. Throws a
/// diagnostic if the URI or the TLS flags are wrong.
net::HttpRequest request_for(const Arguments& arguments, UriScope scope, std::string method,
                             std::string_view route);
/// `text` must outlive the request.
void set_body(net::HttpRequest& request, std::string content_type, const std::string& text);

/// Returns the JSON object in a response, whatever its status. Throws an Error if the body is not one.
boost::json::object json_of(const net::HttpResponse& answer);
/// Throws an Error with the daemon's message, unless the response's status is 2xx.
void throw_if_failed(const net::HttpResponse& answer);

/// Sends the request, and writes the rows of the response to standard output, following --format and --limit.
ExitStatus print_rows(net::HttpRequest request, const Arguments& arguments, FileSystem& files);

}  // namespace weir::cli

// What the commands that talk to a daemon share.
#pragma once

#include <boost/json/object.hpp>

#include "base/diagnostics.hpp"
#include "cli/commands.hpp"
#include "connectors/network/http_client.hpp"

namespace weir::cli {

/// How much a command's URI names.
enum class Naming { DaemonOrProject, Project, Stream };

/// A request to `route`, followed by what the URI names. Throws a diagnostic.
net::HttpRequest request_for(const Arguments& arguments, Naming scope, std::string method,
                             std::string_view route);
/// The text must outlive the request.
void set_body(net::HttpRequest& request, std::string content_type, const std::string& text);

/// The JSON of an answer, whatever its status. Throws an Error if it has none.
boost::json::object json_of(const net::HttpAnswer& answer);
/// Throws an Error with the daemon's message, unless it has done what it was asked.
void check(const net::HttpAnswer& answer);

/// Writes the rows that the request gives to standard output, as --format and --limit say.
ExitStatus print_rows(net::HttpRequest request, const Arguments& arguments, FileSystem& files);

}  // namespace weir::cli

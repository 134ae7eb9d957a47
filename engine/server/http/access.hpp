// Access control for HTTP requests. Each check throws an HttpError to refuse the request.
#pragma once

#include "server/http/exchange.hpp"

namespace weir::server {

/// What a route requires: no token, either token, or the token that allows writing.
enum class Access { Open, Read, Write };

// Two checks keep out the web pages of other sites. `check_host` stops DNS rebinding, in which another site's
// name is pointed at this computer. `check_origin` stops ordinary cross-site requests.
void check_host(const net::HttpReader& request, const ServerSettings& settings);
void check_origin(const net::HttpReader& request);

void check_token(Exchange& exchange, const ServerSettings& settings, Access needed);

}  // namespace weir::server

// Who may ask what. Each check throws an HttpError.
#pragma once

#include "server/http/exchange.hpp"

namespace weir::server {

enum class Access { Open, Read, Write };

// These two keep out the pages of other sites: those whose names have been pointed at this machine, and the
// rest.
void check_host(const net::HttpReader& request, const ServerSettings& settings);
void check_origin(const net::HttpReader& request);

void check_token(Exchange& exchange, const ServerSettings& settings, Access needed);

}  // namespace weir::server

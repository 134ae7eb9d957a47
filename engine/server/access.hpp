// Who may ask what. Each check throws an HttpError.
#pragma once

#include "server/exchange.hpp"

namespace weir::server {

enum class Access { Open, Read, Write };

/// Keeps out the pages of other sites, also those whose names have been pointed at this machine.
void check_site(const net::HttpReader& request, const ServerSettings& settings);
void check_token(Exchange& exchange, const ServerSettings& settings, Access needed);

}  // namespace weir::server

// Reads the HTTP headers that a config gives a connector.
#pragma once

#include "connectors/network/http.hpp"
#include "runtime/config/settings.hpp"

namespace weir::net {

constexpr std::string_view kHeadersPrefix = "headers.";

bool has_header(const Headers& headers, std::string_view name);
/// Throws a diagnostic unless `name` can be added to `earlier`. `reserved` has the names that Weir sets, in
/// lower case and with spaces between them.
void check_header_name(std::string_view name, const Headers& earlier, std::string_view reserved,
                       const Location& where);
/// Returns the keys under `headers`. A diagnostic quotes no value.
Headers given_headers(const Settings& settings, std::string_view reserved);

}  // namespace weir::net

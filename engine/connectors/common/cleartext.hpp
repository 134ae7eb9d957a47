// Keeps tokens and passwords off networks that others can read.
#pragma once

#include <string_view>

#include "runtime/config/settings.hpp"

namespace weir {

/// Whether the host is `localhost` or a loopback address. No other name counts, as what a name resolves to
/// can change between a check and a connection. `host` is in lower case, and has no brackets.
bool is_loopback_host(std::string_view host);

/// Reads the key `tls_elsewhere`, by which the user says that a proxy or a tunnel encrypts the traffic.
bool has_tls_elsewhere(const Settings& settings);

/// Throws the diagnostic for a secret that would leave loopback without TLS. `secret` is like "the token".
[[noreturn]] void fail_in_the_clear(const Location& where, std::string_view secret, std::string_view host,
                                    std::string_view how_to_use_tls, std::string_view how_to_allow);

}  // namespace weir

// Creates TLS contexts for clients and servers.
#pragma once

#include <memory>
#include <string>

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming)
}

namespace weir::net {

/// Null stands for no TLS.
using Tls = std::shared_ptr<boost::asio::ssl::context>;

// These throw an Error if a file cannot be used.

/// Trusts the certificates in `ca_file`, or the system's if `ca_file` is empty.
Tls client_tls(const std::string& ca_file);
Tls server_tls(const std::string& certificate_file, const std::string& key_file);
/// Gives the context the certificate that it shows to its peers.
void use_certificate(const Tls& context, const std::string& certificate_file, const std::string& key_file);

}  // namespace weir::net

#include "connectors/network/tls.hpp"

#include <utility>

#include <boost/asio/ssl/context.hpp>
#include <fmt/core.h>

#include "base/io/file.hpp"
#include "weir/error.hpp"

namespace weir::net {
namespace {

namespace ssl = boost::asio::ssl;

Tls new_context(ssl::context::method method) {
  auto context = std::make_shared<ssl::context>(method);
  context->set_options(ssl::context::no_tlsv1 | ssl::context::no_tlsv1_1);
  return context;
}

template <class Use>
void use_file(const std::string& path, std::string_view as, const Use& use) {
  const std::string text = read_source_text(*local_file_system(), path);
  try {
    use(boost::asio::buffer(text));
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot use {} as {} in PEM: {}", path, as, error.code().message()));
  }
}

}  // namespace

Tls client_tls(const std::string& ca_file) {
  Tls context = new_context(ssl::context::tls_client);
  context->set_verify_mode(ssl::verify_peer);
  if (ca_file.empty()) {
    context->set_default_verify_paths();
  } else {
    use_file(ca_file, "certificates", [&](auto text) { context->add_certificate_authority(text); });
  }
  return context;
}

Tls server_tls(const std::string& certificate_file, const std::string& key_file) {
  Tls context = new_context(ssl::context::tls_server);
  use_certificate(context, certificate_file, key_file);
  return context;
}

void use_certificate(const Tls& context, const std::string& certificate_file, const std::string& key_file) {
  use_file(certificate_file, "a certificate", [&](auto text) { context->use_certificate_chain(text); });
  use_file(key_file, "a private key", [&](auto text) { context->use_private_key(text, ssl::context::pem); });
  if (::SSL_CTX_check_private_key(context->native_handle()) != 1)
    throw Error(fmt::format("{} is not the key of {}", key_file, certificate_file));
}

}  // namespace weir::net

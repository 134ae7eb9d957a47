#include "connectors/nats/tls_trust.hpp"

#include <openssl/ssl.h>

#include "connectors/nats/connection.hpp"

namespace weir::nats {
namespace {

SSL_CTX*& latest_context() {
  thread_local SSL_CTX* context = nullptr;
  return context;
}

// OpenSSL calls the constructor of an index of application data for each context that it creates.
void record_context(void* context, void* /*data*/, CRYPTO_EX_DATA* /*all*/, int /*index*/, long /*number*/,
                    void* /*argument*/) {
  latest_context() = static_cast<SSL_CTX*>(context);
}

}  // namespace

void without_system_trust(const std::function<void()>& make_context) {
  static const int kIndex = SSL_CTX_get_ex_new_index(0, nullptr, record_context, nullptr, nullptr);
  latest_context() = nullptr;
  make_context();
  X509_STORE* const empty = kIndex < 0 || latest_context() == nullptr ? nullptr : X509_STORE_new();
  if (empty == nullptr)
    throw NatsError::refusal("with this libnats, tls_ca cannot replace the system's certificates");
  SSL_CTX_set_cert_store(latest_context(), empty);
}

}  // namespace weir::nats

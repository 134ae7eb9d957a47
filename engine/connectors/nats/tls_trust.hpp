// Keeps the system's certificates out of a TLS context that libnats makes.
#pragma once

#include <functional>

namespace weir::nats {

/// Calls `make_context`, and empties the trust store of the OpenSSL context that it creates on this thread.
/// libnats always loads the system's certificates, and has no call that gives its context out. Throws a
/// NatsError if no context is created.
void without_system_trust(const std::function<void()>& make_context);

}  // namespace weir::nats

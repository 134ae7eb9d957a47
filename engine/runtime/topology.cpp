#include "runtime/topology.hpp"

#include <fmt/core.h>

namespace weir {

std::string Topology::publisher_uri(const Binding& binding) const {
  return plan(binding.publisher).uri_of(binding.stream);
}

std::string Topology::subscriber_uri(const Binding& binding) const {
  const plan::Plan& subscriber = plan(binding.subscriber);
  return subscriber.uri_of(subscriber.inputs[binding.input].stream);
}

std::string Topology::describe(const Binding& binding) const {
  return fmt::format("{} -> {}: {}", publisher_uri(binding), subscriber_uri(binding),
                     binding.columns.changes());
}

}  // namespace weir

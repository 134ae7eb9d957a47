#include "runtime/config/connector_request.hpp"

namespace weir {

void ConnectorRequest::allow_only(const std::vector<std::string>& keys) const {
  allow(keys);
  settings.allow_only({known_keys->begin(), known_keys->end()});
}

}  // namespace weir

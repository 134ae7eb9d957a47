// A log that discards every message, for trial runs whose warnings would only repeat or mislead.
#pragma once

#include "base/log.hpp"

namespace weir {

class NullLog final : public Log {
  void write(Level /*level*/, std::string_view /*message*/) override {}
};

}  // namespace weir

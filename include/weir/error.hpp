#pragma once

#include <stdexcept>

namespace weir {

/// What Weir throws when it cannot go on. `what()` is written for the user, and may span lines.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace weir

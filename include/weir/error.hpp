// The base class of Weir's exceptions.
#pragma once

#include <stdexcept>

namespace weir {

/// What Weir throws when an operation fails. `what()` is written for the user, and may span lines.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace weir

// Turns a caught exception into a message.
#pragma once

#include <exception>
#include <string>

namespace weir {

/// A message for users, whatever type was thrown.
std::string message_of(const std::exception_ptr& exception);

}  // namespace weir

#pragma once

#include <exception>
#include <string>

namespace weir {

/// For people, whatever was thrown.
std::string message_of(const std::exception_ptr& exception);

}  // namespace weir

#pragma once

#include "api/host.hpp"

namespace weir::detail {

/// The shape has been matched to the port.
std::shared_ptr<Door> make_door(std::shared_ptr<Host> host, const Machine::Port& port, Shape shape);

}  // namespace weir::detail

#pragma once

#include "api/host.hpp"
#include "api/struct_match.hpp"

namespace weir::detail {

std::shared_ptr<Door> make_door(std::shared_ptr<Host> host, const Machine::Port& port, Shape shape,
                                const StructMatch& match);

}  // namespace weir::detail

// Describes compiled projects, as `weir explain` prints them.
#pragma once

#include <string>

#include "base/log.hpp"
#include "runtime/config/topology.hpp"

namespace weir::tools {

/// Lists each project's streams and operators, and the bindings between projects.
std::string explain_as_text(const Topology& topology, Log& log);
/// Returns the operators and bindings as a graph in Graphviz's DOT language.
std::string explain_as_dot(const Topology& topology);

}  // namespace weir::tools

// The standard modules of modules/, compiled into the library so that a program needs no installed files.
#pragma once

#include <map>
#include <string_view>

#include "weir/registry.hpp"

namespace weir::plan {

/// The text of each standard SQL module, by file name.
const std::map<std::string_view, std::string_view>& standard_sql();
const Registry& standard_natives();

}  // namespace weir::plan

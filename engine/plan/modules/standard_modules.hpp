// The contents of modules/, built in so that a program needs no installation where it runs.
#pragma once

#include <map>
#include <string_view>

#include "weir/registry.hpp"

namespace weir::plan {

/// The text of each, by its file's name.
const std::map<std::string_view, std::string_view>& standard_sql();
const Registry& standard_natives();

}  // namespace weir::plan

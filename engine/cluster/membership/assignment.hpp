#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace weir::cluster {

/// For each partition, the member that should have it: as even a share as can be, with as few moves. Members
/// are numbered from 0, and `holders` says who has each now. Where shares differ, those from `favoured` on
/// get more.
std::vector<std::size_t> assign(const std::vector<std::optional<std::size_t>>& holders, std::size_t members,
                                std::size_t favoured);

}  // namespace weir::cluster

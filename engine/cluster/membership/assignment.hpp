// Decides which daemon should own each partition.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace weir::cluster {

/// Returns the member that should own each partition, with shares as even as possible and the fewest moves.
/// Members are numbered from 0, and `holders` says who has each partition now. Where shares differ and no
/// move is saved, the members from `favoured` on get the larger ones.
std::vector<std::size_t> assign(const std::vector<std::optional<std::size_t>>& holders, std::size_t members,
                                std::size_t favoured);

}  // namespace weir::cluster

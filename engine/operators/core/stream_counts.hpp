// The two numberings of a stream's rows: with the rows of warm-ups, and without them.
#pragma once

#include <cstdint>
#include <string>

namespace weir {

/// Only a binding within the runtime gets the rows of a warm-up. For all other readers they do not exist.
enum class Numbering { Live, All };

struct StreamCounts {
  std::uint64_t in(Numbering numbering) const { return numbering == Numbering::All ? all : live; }

  std::uint64_t all = 0;
  std::uint64_t live = 0;
};

/// The name under which the rows that a stream has emitted in warm-ups are stored. Its live rows are stored
/// under its path.
inline std::string warm_up_count_name(const std::string& path) { return path + "#warm_up"; }

}  // namespace weir

// Reads the key `warm_up`, and keeps a daemon from sending what comes of a file as if it were news.
#pragma once

#include "runtime/endpoints/endpoints.hpp"

namespace weir {

/// Returns the source's key. Throws a diagnostic if the source, or a project that it feeds, cannot warm up.
std::optional<bool> warm_up_of(const ConnectorConfig& config, const Endpoints::In& in,
                               const Topology& topology);

/// Knows the files for which a config does not say whether they are history, and its sinks on the network.
class UndeclaredHistory {
 public:
  UndeclaredHistory() = default;
  UndeclaredHistory(const Topology& topology, const Endpoints& endpoints);

  /// Throws a diagnostic if, under this code, one of those files feeds one of those sinks.
  void check(const Topology& topology) const;

 private:
  struct End {
    std::string project;
    std::string stream;
    std::string name;
    Location where;
  };

  std::vector<End> files_;
  std::vector<End> sinks_;
};

}  // namespace weir

// Lists the connectors that need no network library: files and generated trades.
#include "connectors/file/file_sink.hpp"
#include "connectors/file/file_source.hpp"
#include "connectors/generate/generate_source.hpp"

namespace weir::detail {

const ConnectorKinds& file_connectors() {
  static const ConnectorKinds kinds{.sources = {{"file", file_source}, {"generate", generate_source}},
                                    .sinks = {{"file", file_sink}}};
  return kinds;
}

}  // namespace weir::detail

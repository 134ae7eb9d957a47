#include "connectors/standard_registry.hpp"

#include "connectors/file_sink.hpp"
#include "connectors/file_source.hpp"
#include "connectors/generate_source.hpp"

namespace weir {

Registry standard_registry() {
  return {.sources = {{"file", file_source}, {"generate", generate_source}}, .sinks = {{"file", file_sink}}};
}

}  // namespace weir

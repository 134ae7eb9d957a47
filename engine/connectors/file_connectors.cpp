#include "connectors/file_connectors.hpp"

#include "connectors/file/file_sink.hpp"
#include "connectors/file/file_source.hpp"
#include "connectors/formats/binary_format.hpp"
#include "connectors/formats/text_formats.hpp"
#include "connectors/generate/generate_source.hpp"

namespace weir {

void add_file_connectors(Registry& registry) {
  detail::Extensions& kinds = detail::Extensions::of(registry);
  kinds.sources.try_emplace("file", from_request<file_source>);
  kinds.sources.try_emplace("generate", from_request<generate_source>);
  kinds.sinks.try_emplace("file", from_request<file_sink>);
  for (const Format& format : {csv_format(), json_lines_format(), binary_format()})
    kinds.formats.try_emplace(format.name, std::make_shared<const Format>(format));
}

const Registry& file_connectors() {
  static const Registry registry = [] {
    Registry own;
    add_file_connectors(own);
    return own;
  }();
  return registry;
}

}  // namespace weir

#include "runtime/admission/input_route.hpp"

#include "schema/binding_rules.hpp"
#include "schema/widening.hpp"

namespace weir {

InputRoute InputRoute::of_source(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                                 std::string name) {
  return {{.input = plan->streams[plan->inputs[input].stream].path,
           .name = std::move(name),
           .layout = input_layout(*plan, input)},
          plan,
          std::vector<Column>()};
}

InputRoute InputRoute::of_binding(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                                  std::string name, const Schema* published) {
  const plan::StreamId stream = plan->inputs[input].stream;
  InputRoute route{{.input = plan->streams[stream].path,
                    .name = std::move(name),
                    .carries_times = true,
                    .layout = RowLayout(plan->stored_schema_of(stream))},
                   plan};
  if (published == nullptr) return route;
  const RowLayout& layout = route.source.layout;
  const auto sources = map_columns(*published, layout.schema()).sources;
  route.unchecked.emplace();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] && !always_fits((*published)[*sources[i]], layout[i]))
      route.unchecked->push_back(layout[i]);
  }
  return route;
}

}  // namespace weir

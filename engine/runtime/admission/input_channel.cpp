#include "runtime/admission/input_channel.hpp"

#include "schema/binding_rules.hpp"
#include "schema/widening.hpp"

namespace weir {

Inflow Inflow::of_source(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                         std::string name) {
  return {{.input = plan->streams[plan->inputs[input].stream].path,
           .name = std::move(name),
           .layout = input_layout(*plan, input)},
          plan,
          std::vector<Column>()};
}

Inflow Inflow::of_binding(const std::shared_ptr<const plan::Plan>& plan, plan::InputId input,
                          std::string name, const Schema* published) {
  const plan::StreamId stream = plan->inputs[input].stream;
  Inflow inflow{{.input = plan->streams[stream].path,
                 .name = std::move(name),
                 .brings_times = true,
                 .layout = RowLayout(plan->schema_of(stream))},
                plan};
  if (published == nullptr) return inflow;
  const RowLayout& layout = inflow.way.layout;
  const auto sources = map_columns(*published, layout.schema()).sources;
  inflow.unchecked.emplace();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] && !always_fits((*published)[*sources[i]], layout[i]))
      inflow.unchecked->push_back(layout[i]);
  }
  return inflow;
}

}  // namespace weir

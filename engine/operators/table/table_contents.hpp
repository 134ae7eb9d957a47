#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// A table's place in the graph, after all its writers. It saves the rows, and publishes them at the end.
class TableContents final : public Operator {
 public:
  explicit TableContents(const OperatorSetup& setup)
      : Operator(setup),
        table_(setup.execution_context.tables[setup.node.as<plan::TableContents>()->table]) {}

  void receive(const std::byte* row) override { outlet().publish(row); }

  void save(const StateWriter& state) const override;
  void restore(const StateReader& state) override;

 private:
  StoredTable& table_;
};

}  // namespace weir

// The operator that stands for a table in the graph.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// It runs after all the table's writers. It saves and restores the table's rows, and publishes them at the
/// end of input.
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

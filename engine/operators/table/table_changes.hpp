// CHANGES: publishes a row for each insert, update and removal in a table.
#pragma once

#include "operators/pipeline/pipeline_builder.hpp"

namespace weir {

/// The rows are always queued, as their readers run after all the table's writers.
class TableChanges final : public Operator, public TableWatcher {
 public:
  explicit TableChanges(const OperatorSetup& setup);

  void receive(const std::byte* row) override { outlet().publish_later(row); }
  void on_change(Slot slot, const std::byte* old_row, const std::byte* new_row) override;

  /// Returns the row of an update that a pipeline has made in place, at `stored`.
  PipelineRow emit_update(PipelineBuilder& pipeline, const std::vector<lower::Scalar>& old_row,
                          const PipelineRow& new_row, ir::Address stored);
  /// The text of a row's key, which lasts until the input step is done.
  const Text* key_in_arena(const std::byte* row);

 private:
  Text key_of(const std::byte* row);
  void write_tuple(const Column& tuple, const std::byte* row);

  StoredTable& table_;
  std::vector<std::byte> change_;
  std::string key_;
};

}  // namespace weir

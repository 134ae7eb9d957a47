#pragma once

#include "operators/core/faults.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

/// Writes the REJECT stream of an input.
class RejectWriter final : public FaultWriter {
 public:
  /// `rows` is the layout of the input's rows, with its constraints.
  RejectWriter(const OperatorSetup& setup, std::string stream, RowLayout rows, bool is_queried);

  void reject(const std::byte* row, const Rejection& why, const RowOrigin& origin);
  /// For a row that has no text of its own, and is shown as JSON.
  void reject(const std::byte* row, const Rejection& why, std::string_view source);

  /// Rejects the row, and gives false, if it breaks a constraint.
  bool screen(const std::byte* row, std::string_view source);

  /// Screens the rows of a binding within the project.
  void receive(const std::byte* row) override { screen(row, binding_); }

 private:
  Faults& faults_;
  std::string stream_;
  std::string binding_;
  RowLayout rows_;
  std::vector<const Column*> constrained_;
  std::array<std::optional<Place>, kRejectColumns.size()> error_places_;
  RowMapper mapper_;
};

}  // namespace weir

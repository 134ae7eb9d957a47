// The operator that checks an input's constraints and writes its REJECT stream.
#pragma once

#include "operators/core/faults.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

class RejectWriter : public FaultWriter {
 public:
  /// `rows` is the layout of the input's rows, with its constraints.
  RejectWriter(const OperatorSetup& setup, std::string stream, RowLayout rows, bool is_queried);

  void reject(const std::byte* row, const Rejection& why, const RowOrigin& origin);
  /// Rejects a row that has no source text, and so is shown as JSON.
  void reject(const std::byte* row, const Rejection& why, std::string_view source);

  /// Rejects the row, and returns false, if it breaks a constraint.
  void check_constraints(const std::byte* row, std::string_view source);

  /// Checks a row that crosses a binding within the project.
  void receive(const std::byte* row) override { check_constraints(row, binding_); }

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

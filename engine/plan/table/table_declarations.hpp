#pragma once

#include "plan/captures.hpp"
#include "plan/module_scope.hpp"
#include "plan/modules/stream_bindings.hpp"

namespace weir::plan {

/// Adds a table, with the streams and nodes through which it is loaded, watched and written out. `schema` has
/// its captures resolved.
void declare_table(const ast::CreateTable& statement, Schema schema, GraphBuilder& graph, ModuleScope& scope);

/// A loaded module's INPUT TABLE, which is a view of the table that it is bound to. `declared` may have a
/// capture, which takes that table's other columns.
TableView bound_table(const ast::CreateTable& statement, Schema declared, const TableView& connected,
                      const Location& binding, Captures& captures, const Plan& plan, Diagnostics& warnings);

}  // namespace weir::plan

// Plans CREATE TABLE, both for a table of its own and for a loaded module's INPUT TABLE.
#pragma once

#include "plan/captures.hpp"
#include "plan/module_scope.hpp"
#include "plan/modules/stream_binder.hpp"

namespace weir::plan {

/// Adds a table, with the streams and nodes through which it is loaded, watched and written out. The captures
/// of `schema` must be resolved already.
void declare_table(const ast::CreateTable& statement, Schema schema, GraphBuilder& graph, ModuleScope& scope);

/// Returns the view that a loaded module's INPUT TABLE has of the table that it is bound to. `declared` may
/// have a capture, which takes that table's other columns.
TableView bound_table(const ast::CreateTable& statement, Schema declared, const TableView& connected,
                      const Location& binding, Captures& captures, const Plan& plan, Diagnostics& warnings);

}  // namespace weir::plan

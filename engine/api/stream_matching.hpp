// Matches a host program's structs, or its Rows, to the streams of a project. Any thread may call these
// functions.
#pragma once

#include "project/executor_session.hpp"
#include "schema/struct_match.hpp"
#include "weir/row_batch.hpp"

namespace weir::detail {

struct MatchedInput {
  const Executor::Port& port;
  StructMatch match;
};

/// Throws a diagnostic if there is no such stream, or if it is a table.
plan::StreamId stream_to_read(const plan::Plan& plan, std::string_view stream);

MatchedInput match_input(const ExecutorSession& session, std::string_view stream, MatchTarget target,
                         StructUse use);
plan::StreamId match_subscriber(const ExecutorSession& session, std::string_view stream, MatchTarget target);
// The same for rows in any layout. `own` is the layout of the weir::Rows that need no mapping. `owner` names
// the rows in messages.
StructMatch match_writer(MatchTarget target, const RowLayout& layout, std::shared_ptr<const RowLayout> own,
                         const std::string& owner, StructUse use);
/// `layout` must outlive the target.
void match_reader(MatchTarget target, const RowLayout& layout, std::shared_ptr<const RowLayout> own,
                  const std::string& owner);

Row new_row(const ExecutorSession& session, std::string_view stream);
RowBatch new_batch(const ExecutorSession& session, std::string_view stream);

}  // namespace weir::detail

// Matches a host program's structs, or its Rows, to the streams of a project. Any thread may call these
// functions.
#pragma once

#include "project/executor_session.hpp"
#include "schema/struct_match.hpp"

namespace weir::detail {

struct MatchedInput {
  const Executor::Port& port;
  StructMatch match;
};

MatchedInput match_input(const ExecutorSession& session, std::string_view stream, MatchTarget target,
                         StructUse use);
plan::StreamId match_subscriber(const ExecutorSession& session, std::string_view stream, MatchTarget target);
Row new_row(const ExecutorSession& session, std::string_view stream);

}  // namespace weir::detail

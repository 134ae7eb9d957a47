// The subscriber behind Project::subscribe_batches.
#pragma once

#include "project/executor_session.hpp"
#include "weir/row_batch.hpp"

namespace weir::detail {

/// The subscriber collects a stream's rows, and calls `callback` with them between input steps.
std::unique_ptr<Subscriber> batch_subscriber(ExecutorSession& session, plan::StreamId stream,
                                             BatchCallback callback);

}  // namespace weir::detail

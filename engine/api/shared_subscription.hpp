#pragma once

#include "runtime/worker/worker.hpp"

namespace weir::detail {

/// A subscription that any thread may make and drop, while its callback runs on the worker's.
Subscription subscribe_from_any_thread(const std::shared_ptr<Worker>& worker, plan::StreamId stream,
                                       std::unique_ptr<Subscriber> subscriber);

}  // namespace weir::detail

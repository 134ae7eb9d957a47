// Thread-safe subscriptions to the streams of a Runtime.
#pragma once

#include "runtime/worker/worker.hpp"

namespace weir::detail {

/// Any thread may make and drop the subscription, while its callback runs on the worker's thread.
Subscription subscribe_from_any_thread(const std::shared_ptr<Worker>& worker, plan::StreamId stream,
                                       std::unique_ptr<Subscriber> subscriber);

}  // namespace weir::detail

#include "runtime/worker/worker_pause.hpp"

#include <condition_variable>
#include <mutex>

#include <fmt/core.h>

namespace weir {

struct WorkerPause::Rendezvous {
  std::mutex mutex;
  std::condition_variable changed;
  bool has_arrived = false;
  bool is_over = false;
};

WorkerPause::WorkerPause(Worker& worker, Deadline deadline)
    : project_(worker.project_), handover_(worker.handover_), rendezvous_(std::make_shared<Rendezvous>()) {
  if (!worker.has_loop_) return;
  worker.post([rendezvous = rendezvous_](RunningProject& project) {
    if (!project.has_ended() && project.journal() == nullptr) project.flush();
    std::unique_lock lock(rendezvous->mutex);
    rendezvous->has_arrived = true;
    rendezvous->changed.notify_all();
    rendezvous->changed.wait(lock, [&] { return rendezvous->is_over; });
  });
  handover_.unlock();
  std::unique_lock lock(rendezvous_->mutex);
  if (rendezvous_->changed.wait_until(lock, deadline, [this] { return rendezvous_->has_arrived; })) return;
  rendezvous_->is_over = true;
  throw ProjectBusy(fmt::format("project '{}' is held up in an input", worker.name()));
}

WorkerPause::~WorkerPause() {
  const std::scoped_lock lock(rendezvous_->mutex);
  rendezvous_->is_over = true;
  rendezvous_->changed.notify_all();
}

}  // namespace weir

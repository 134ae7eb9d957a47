#include "project/tracer.hpp"

namespace weir {

template <class Work>
void Tracer::Traced::run(const Work& work) {
  const Rank caller = tracer_.running();
  tracer_.running_.store(rank_, std::memory_order_relaxed);
  work();
  tracer_.running_.store(caller, std::memory_order_relaxed);
}

void Tracer::Traced::receive(const std::byte* row) {
  run([&] { receiver_.receive(row); });
}

void Tracer::Traced::take_waiting_rows() {
  run([&] { schedulable_.take_waiting_rows(); });
}

void Tracer::Traced::on_timer() {
  run([&] { schedulable_.on_timer(); });
}

void Tracer::trace(Operator& traced, Rank rank, Scheduler& scheduler) {
  for (Inlet& inlet : traced.inlets())
    inlet.receiver = &traced_.emplace_back(*this, rank, *inlet.receiver, traced);
  scheduler.register_operator(rank, traced_.back());
}

}  // namespace weir

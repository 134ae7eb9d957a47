// Starting, naming and pinning threads.
#pragma once

#include <system_error>
#include <thread>
#include <utility>

#include <weir/error.hpp>

namespace weir {

/// Throws an Error if the system cannot start another thread.
template <class Work>
std::jthread start_thread(Work work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error& refusal) {
    throw Error("cannot start a thread: " + refusal.code().message());
  }
}

/// Returns false if the system refuses that processor.
bool pin_this_thread(int cpu);
bool can_pin_to(int cpu);
/// Sets the name that `top` and debuggers show.
void name_this_thread(std::string_view name);

}  // namespace weir

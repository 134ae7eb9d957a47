#include "runtime/thread.hpp"

#include <fmt/core.h>
#include <sched.h>

namespace weir {

bool pin_this_thread(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  return ::sched_setaffinity(0, sizeof only, &only) == 0;
}

bool can_pin_to(int cpu) {
  bool is_pinned = false;
  start_thread([&] { is_pinned = cpu >= 0 && cpu < CPU_SETSIZE && pin_this_thread(cpu); }).join();
  return is_pinned;
}

void name_this_thread(std::string_view name) {
  ::pthread_setname_np(::pthread_self(), fmt::format("weir:{}", name.substr(0, 10)).c_str());
}

}  // namespace weir

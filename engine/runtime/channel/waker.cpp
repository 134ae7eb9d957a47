#include "runtime/channel/waker.hpp"

#include <thread>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/time/clocks.hpp"

namespace weir {
namespace {

constexpr int kSpins = 100;
constexpr int kYields = 20;

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace

EventCount::Ticket EventCount::ticket() {
  const Ticket state = state_;
  if ((state & kFlags) == 0) return state;
  return state_ = (state | kFlags) + 1;
}

// Uses a futex directly, as std::atomic::wait takes no deadline.
void EventCount::wait_past(Ticket ticket, Nanos until) {
  for (int round = 0; round < kSpins + kYields; ++round) {
    if (was_woken_since(ticket)) return;
    round < kSpins ? relax() : std::this_thread::yield();
  }
  const timespec deadline{until / kSecond, until % kSecond};
  state_ |= kSleeping;
  while (!was_woken_since(ticket) && wall_time() < until) {
    ::syscall(SYS_futex, &state_, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, ticket | kSleeping,
              until == kEndOfTime ? nullptr : &deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
  }
}

void EventCount::spin_past(Ticket ticket, Nanos until) const {
  while (!was_woken_since(ticket) && (until == kEndOfTime || wall_time() < until)) relax();
}

void EventCount::futex_wake() { ::syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace weir

#include "base/assert.hpp"

#include <csignal>

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weir::testing {
namespace {

template <class Work>
bool aborts(const Work& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGABRT, SIG_DFL);
    ::close(STDERR_FILENO);
    work();
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

TEST_CASE("a failed assertion aborts, and a debug assertion does so only in builds that enable it") {
  CHECK(aborts([] { WEIR_ASSERT(::getpid() == 0, "this is broken"); }));
  CHECK_FALSE(aborts([] { WEIR_ASSERT(::getpid() != 0, "this holds"); }));
  CHECK(aborts([] { WEIR_DEBUG_ASSERT(::getpid() == 0, "this is broken"); }) == kHasDebugAssertions);
}

}  // namespace
}  // namespace weir::testing

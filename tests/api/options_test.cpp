#include <array>
#include <thread>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "api/ticks.hpp"

namespace weir::testing {
namespace {

constexpr const char* kCountingModule =
    "CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Ticks GROUP BY TUMBLE(10 SECONDS);";

LogCallback into(Lines& lines) {
  return [&lines](LogLevel level, std::string_view message) {
    lines.push_back((level == LogLevel::Warning ? "warning|" : "other|") + std::string(message));
  };
}

TEST_CASE("the log gets warnings of compiling, and bad rows that nothing reads") {
  Lines log;
  Project project = with_ticks(
      "CREATE SCHEMA P (a int); CREATE SCHEMA C (a string) IMPLEMENTS P;\n"
      "CREATE OUTPUT STREAM O AS SELECT 1 // n AS n FROM Ticks;",
      {.log = into(log)});
  project.input<Tick>("Ticks").push({at(1), 0});
  REQUIRE(log.size() == 2);
  CHECK_CONTAINS(log[0], "warning|<sql>:2:");
  CHECK_CONTAINS(log[1], "warning|<sql>:3: division by zero");
  CHECK(project.counts().failed == 1);
}

TEST_CASE("a log callback that throws loses no row") {
  Project project = with_ticks("CREATE OUTPUT STREAM O AS SELECT 6 // n AS n FROM Ticks;",
                               {.log = [](LogLevel, std::string_view) { throw Error("full"); }});
  const NumberRecorder seen(project, "O");
  for (const std::int64_t n : {0, 2}) project.input<Tick>("Ticks").push({at(1), n});
  CHECK(seen.text() == "3");
}

TEST_CASE("a late row is accepted and counted, or rejected if the options say so") {
  for (const LatePolicy late : {LatePolicy::Accept, LatePolicy::Reject}) {
    Project project = with_ticks("", {.late = late});
    const NumberRecorder rejects(project, "Ticks.REJECT");
    for (const std::int64_t n : {5, 4}) project.input<Tick>("Ticks").push({at(n), n});
    CHECK(rejects.text() == (late == LatePolicy::Accept ? "" : "4"));
    CHECK(project.counts().accepted_late == (late == LatePolicy::Accept ? 1 : 0));
  }
}

TEST_CASE(
    "under the arrival clock a row has the time of the last advance_to, whatever its TIME column says") {
  Project project = with_ticks(kCountingModule, {.clock = ClockKind::Arrival});
  const NumberRecorder counts(project, "Counts");
  const auto ticks = project.input<Tick>("Ticks");
  CHECK_FALSE(project.now());
  project.advance_to(at(100));
  for (const std::int64_t time : {5, 900, 1}) ticks.push({at(time)});
  CHECK((project.now() == at(100)));
  project.advance_to(at(110));
  CHECK(counts.text() == "3");
  CHECK(project.counts().accepted_late == 0);
}

TEST_CASE("the arrival clock is a source of time, and takes no max_delay") {
  const std::string sql = std::string("CREATE INPUT STREAM Ticks (n long);") + kCountingModule;
  CHECK_CONTAINS(error_of([&] { Project::compile(sql); }), "no source of time");
  CHECK(Project::compile(sql, {.clock = ClockKind::Arrival}).output_names() == Lines{"Counts"});
  CHECK_CONTAINS(
      error_of([&] { Project::compile(sql, {.max_delay = Interval(1), .clock = ClockKind::Arrival}); }),
      "takes no max_delay");
}

#ifdef __x86_64__
/// Makes the system refuse executable memory, as it does for a hardened service. Only the calling thread is
/// affected.
bool refuse_executable_memory() {
  auto rules = std::to_array<sock_filter>({
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, SYS_mmap},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_mprotect},
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args[2])},
      {BPF_JMP | BPF_JSET | BPF_K, 0, 1, PROT_EXEC},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  });
  const sock_fprog program{rules.size(), rules.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_CASE("where the system refuses executable memory, queries are interpreted and the log says so once") {
  Lines log;
  std::string rows = "the memory was not refused";
  std::jthread([&] {
    if (!refuse_executable_memory()) return;
    Project project =
        with_ticks("CREATE OUTPUT STREAM O AS SELECT n * 2 AS n FROM Ticks WHERE n > 1;", {.log = into(log)});
    const NumberRecorder seen(project, "O");
    for (const std::int64_t n : {1, 2}) project.input<Tick>("Ticks").push({at(n), n});
    rows = seen.text();
  }).join();
  CHECK(rows == "4");
  CHECK(log ==
        Lines{"warning|the system refuses executable memory, so queries are interpreted, which is slower"});
}
#endif

}  // namespace
}  // namespace weir::testing

// Holds pipelines, shared keys and the optimizer's passes equal to the plain mode, which has none of them.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "operators/core/state_io.hpp"
#include "properties/random_programs.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"
#include "weir/weir.hpp"

namespace weir::testing {
namespace {

struct FullRow {
  weir::Timestamp time;
  std::string_view k;
  std::int64_t j;
  double x;
  std::int64_t n;
};
struct SparseRow {
  weir::Timestamp time;
  std::optional<std::string_view> k;
  std::optional<std::int64_t> j;
  std::optional<double> x;
  std::optional<std::int64_t> n;
};
struct UnorderedRow {
  std::optional<std::string_view> k;
  std::optional<weir::Timestamp> time;
  std::optional<std::int64_t> j;
  std::optional<double> x;
  std::optional<std::int64_t> n;
};
struct ErrorRow {
  std::string statement;
  std::string errorMessage;
  std::string errorRow;
};

WEIR_FIELDS(FullRow, time, k, j, x, n)
WEIR_FIELDS(SparseRow, time, k, j, x, n)
WEIR_FIELDS(UnorderedRow, k, time, j, x, n)
WEIR_FIELDS(ErrorRow, statement, errorMessage, errorRow)

// The rows of each table of saved state, whose order depends on the hash tables.
Lines sorted_state(const std::string& saved) {
  Lines lines;
  for (const auto& [name, table] : decode_state(saved)) {
    for (const StateRow& row : SavedRows(table)) lines.push_back(name + " " + line_of(row, table.schema));
  }
  std::ranges::sort(lines);
  return lines;
}

/// Runs a program through a random series of pushes, subscriptions and restores, and logs all that it emits.
class RandomRun {
 public:
  RandomRun(const RandomProgram& program, const char* kernels, std::uint64_t seed)
      : program_(program), kernels_(kernels), random_(seed) {
    start();
    for (int left = 0; left < 3; ++left) toggle_subscription(random_.one_of(program.streams));
    toggle_subscription(program.streams.back());
  }

  Lines run() {
    for (int step = 0; step < 150; ++step) {
      if (random_.one_in(30)) toggle_subscription(random_.one_of(program_.streams));
      if (random_.one_in(70)) restore();
      push(random_.one_in(3) ? "B" : "A");
    }
    restore();
    project_->finish();
    log_.push_back(fmt::format("ends at {}", project_->now()->time_since_epoch().count()));
    return log_;
  }

 private:
  void start() {
    setenv("WEIR_KERNELS", kernels_, 1);
    project_ = Project::compile(program_.sql, {.log = [](LogLevel, std::string_view) {}});
    unsetenv("WEIR_KERNELS");
    errors_ = project_->subscribe<ErrorRow>("ERRORS", [this](const ErrorRow& fault) {
      log_.push_back(fmt::format("ERRORS {} {} {}", fault.statement, fault.errorMessage, fault.errorRow));
    });
    for (const auto& [stream, subscription] : std::exchange(subscriptions_, {})) toggle_subscription(stream);
  }

  void restore() {
    const std::string saved = project_->save();
    std::ranges::copy(sorted_state(saved), std::back_inserter(log_));
    start();
    project_->restore(saved);
  }

  void toggle_subscription(const std::string& stream) {
    if (subscriptions_.erase(stream) != 0) return;
    subscriptions_[stream] =
        project_->subscribe<UnorderedRow>(stream, [this, stream](const UnorderedRow& row) {
          const auto text = [](const auto& value) { return value ? fmt::format("{}", *value) : "NULL"; };
          log_.push_back(fmt::format(
              "{} {} {} {} {} {}", stream, row.time.value_or(Timestamp()).time_since_epoch().count(),
              text(row.k), text(row.j), std::isnan(row.x.value_or(0)) ? "NaN" : text(row.x), text(row.n)));
        });
  }

  FullRow next_row() {
    time_ += std::chrono::milliseconds(random_.one_in(25) ? 6000 : 250 * random_.below(3));
    const std::vector<double> unusual{NAN, INFINITY, -0.0, 1e300, -2.5};
    return {random_.one_in(20) ? time_ - std::chrono::seconds(1) : time_,
            random_.one_of<std::string_view>({"ACME", "ACME", "B", "BRK.B US", "a symbol with a long name"}),
            random_.below(3),
            random_.one_in(12) ? random_.one_of(unusual) : static_cast<double>(random_.below(80)) / 10,
            random_.below(9)};
  }

  template <class T>
  std::optional<T> maybe(T value) {
    return random_.one_in(5) ? std::nullopt : std::optional(value);
  }

  // Each kind of struct takes another way in.
  void push(const std::string& stream) {
    const FullRow row = next_row();
    const SparseRow sparse{row.time, maybe(row.k), maybe(row.j), maybe(row.x), maybe(row.n)};
    switch (random_.below(5)) {
      case 2: return project_->input<FullRow>(stream).push_all(std::vector{row, next_row(), next_row()});
      case 0: return project_->input<SparseRow>(stream).push(sparse);
      case 1:
        return project_->input<UnorderedRow>(stream).push(
            {sparse.k, sparse.time, sparse.j, sparse.x, sparse.n});
      default: return project_->input<FullRow>(stream).push(row);
    }
  }

  const RandomProgram& program_;
  const char* kernels_;
  Random random_;
  Timestamp time_{std::chrono::seconds(100)};
  Lines log_;
  std::optional<Project> project_;
  Subscription errors_;
  std::map<std::string, Subscription> subscriptions_;
};

TEST_CASE("random programs give the same rows, errors and state with pipelines as in the plain mode") {
  const char* const given = std::getenv("WEIR_SEED");
  const std::uint64_t first = given != nullptr ? std::stoull(given) : 0;
  std::size_t streams = 0;
  std::size_t lines = 0;
  for (std::uint64_t seed = first; seed < first + 150; ++seed) {
    Random random(seed);
    const RandomProgram program = random_program(random, 14);
    INFO("seed ", seed, "\n", program.sql);
    const Lines plain = RandomRun(program, "plain", seed).run();
    const Lines fused = RandomRun(program, seed % 3 == 0 ? "interpreted" : "native", seed).run();
    const auto [wanted, got] = std::ranges::mismatch(plain, fused);
    REQUIRE((wanted != plain.end() ? *wanted : "the end") == (got != fused.end() ? *got : "the end"));
    streams += program.streams.size();
    lines += plain.size();
  }
  CHECK(streams > 1500);
  CHECK(lines > 50'000);
}

}  // namespace
}  // namespace weir::testing

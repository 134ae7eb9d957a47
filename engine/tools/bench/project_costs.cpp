#include "tools/bench/project_costs.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include <fmt/core.h>

#include "project/tracer.hpp"
#include "runtime/thread.hpp"

namespace weir::tools {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr std::size_t kMinRounds = 3;
constexpr Seconds kMinMeasuringTime{0.5};
constexpr Seconds kMaxPacingTime{2};
constexpr double kMaxDefaultRate = 1e6;
constexpr std::chrono::microseconds kSamplePeriod{100};

/// One run over the whole input, which counts the rows that come out.
class Round final : public RowReceiver {
 public:
  Round(const BenchInput& bench_input, const CompiledProject& project,
        const std::vector<plan::StreamId>& read, Tracer* tracer)
      : bench_run(bench_input, project, tracer) {
    for (const plan::StreamId stream : read) bench_run.executor().graph().stream(stream).subscribe(*this);
  }

  void receive(const std::byte* /*row*/) override { ++rows; }

  BenchInput::BenchRun bench_run;
  std::uint64_t rows = 0;
};

class CostMeter {
 public:
  CostMeter(ProjectCosts& costs, const BenchInput& bench_input, const CompiledProject& project,
            const std::vector<plan::StreamId>& read)
      : costs_(costs), bench_input_(bench_input), project_(project), read_(read) {}

  void measure_output_and_state() {
    Round round(bench_input_, project_, read_, nullptr);
    Executor& executor = round.bench_run.executor();
    for (std::size_t row = 0; row < bench_input_.size(); ++row) {
      round.bench_run.run(row);
      costs_.peak_state_bytes = std::max(costs_.peak_state_bytes, executor.state_bytes());
    }
    executor.finish();
    costs_.rows_out = round.rows;
    costs_.bad_rows = executor.faults().rejected + executor.faults().failed;
  }

  void measure_throughput() {
    std::vector<Seconds> times;
    repeat(nullptr, [&](Round& round) {
      const Clock::time_point start = Clock::now();
      round.bench_run.run_all();
      times.emplace_back(Clock::now() - start);
    });
    std::ranges::sort(times);
    costs_.rows_per_second = static_cast<double>(bench_input_.size()) / times[times.size() / 2].count();
  }

  // A row's latency is measured from when the row was due, so a stall also counts against the rows behind it.
  // This avoids coordinated omission.
  void measure_latency(double rate) {
    costs_.paced_rate = rate;
    Round round(bench_input_, project_, read_, nullptr);
    const double max_rows =
        std::clamp(rate * kMaxPacingTime.count(), 1.0, static_cast<double>(bench_input_.size()));
    std::vector<Nanos> latencies(static_cast<std::size_t>(max_rows));
    const Clock::time_point start = Clock::now();
    for (std::size_t row = 0; row < latencies.size(); ++row) {
      const auto due =
          start + std::chrono::duration_cast<Clock::duration>(Seconds(static_cast<double>(row) / rate));
      while (Clock::now() < due) {
      }
      round.bench_run.run(row);
      latencies[row] = std::chrono::nanoseconds(Clock::now() - due).count();
    }
    std::ranges::sort(latencies);
    const auto at = [&](std::size_t per_mille) {
      return latencies[(latencies.size() - 1) * per_mille / 1000];
    };
    costs_.latencies = {at(500), at(990), at(999)};
  }

  // A sampling profiler: another thread records at intervals which operator is running.
  void profile() {
    Tracer tracer;
    std::atomic<bool> is_running = false;
    std::map<Rank, std::uint64_t> samples;
    std::jthread sampling = start_thread([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(kSamplePeriod)) {
        if (is_running) ++samples[tracer.running()];
      }
    });
    repeat(&tracer, [&](Round& round) {
      is_running = true;
      round.bench_run.run_all();
      is_running = false;
    });
    sampling = {};
    attribute_samples(samples);
  }

 private:
  template <class Run>
  void repeat(Tracer* tracer, const Run& run) const {
    const Clock::time_point start = Clock::now();
    for (std::size_t done = 0; done < kMinRounds || Clock::now() - start < kMinMeasuringTime; ++done) {
      Round round(bench_input_, project_, read_, tracer);
      run(round);
      if (round.rows != costs_.rows_out)
        throw Error(fmt::format("project '{}' gave {} rows in one round, and {} in another",
                                project_.plan->project, costs_.rows_out, round.rows));
    }
  }

  void attribute_samples(const std::map<Rank, std::uint64_t>& samples) {
    std::map<std::pair<std::string, std::string>, double> by_statement;
    double all = 0;
    for (const auto& [rank, count] : samples) {
      std::pair<std::string, std::string> statement;
      if (rank != Tracer::kNone) {
        const plan::Node& node = project_.plan->nodes[rank];
        statement = {node.target, node.statement.file ? node.statement.file_and_line() : ""};
      }
      by_statement[statement] += static_cast<double>(count);
      all += static_cast<double>(count);
    }
    for (const auto& [statement, count] : by_statement)
      costs_.statements.push_back({statement.first, statement.second, count / all});
    std::ranges::stable_sort(costs_.statements, std::greater{}, &ProjectCosts::Statement::share);
  }

  ProjectCosts& costs_;
  const BenchInput& bench_input_;
  const CompiledProject& project_;
  const std::vector<plan::StreamId>& read_;
};

}  // namespace

ProjectCosts::ProjectCosts(const BenchInput& bench_input, const CompiledProject& project,
                           const std::vector<plan::StreamId>& read, std::optional<double> pace) {
  CostMeter meter(*this, bench_input, project, read);
  meter.measure_output_and_state();
  meter.measure_throughput();
  meter.measure_latency(pace.value_or(std::min(rows_per_second / 2, kMaxDefaultRate)));
  meter.profile();
}

}  // namespace weir::tools

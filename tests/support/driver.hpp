// Compiles a project from SQL in memory, and runs it one input at a time on the test's thread.
#pragma once

#include <deque>
#include <map>

#include "project/executor.hpp"
#include "support/memory_log.hpp"

namespace weir::testing {

/// The files of a project, whose top module is `main.sql`.
struct Sources {
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> parameters = {};
  bool is_of_release_0_3 = false;
};

/// Throws a DiagnosticError if the project does not compile. Warnings go to `log`.
std::shared_ptr<const plan::Plan> compile(const Sources& sources, Log* log = nullptr);
std::shared_ptr<const plan::Plan> compile(const std::string& sql);

/// The ways to run a project, which must all emit the same rows.
enum class Mode { Native, Interpreted, Plain, RestoredAfterEachInput, CompactedAfterEachInput };
inline constexpr std::array kModes{Mode::Native, Mode::Interpreted, Mode::Plain, Mode::RestoredAfterEachInput,
                                   Mode::CompactedAfterEachInput};

struct OutputRow {
  std::string stream;
  Schema schema;
  std::vector<Value> values;
};
using Outputs = std::vector<OutputRow>;

/// Feeds an Executor directly. Each input returns the rows that it caused in the top module's outputs and in
/// all REJECT and ERRORS streams.
class Driver {
 public:
  Driver(std::shared_ptr<const plan::Plan> plan, Mode mode, ExecutorOptions options = {});

  Schema schema_of(const std::string& stream) const;
  /// With `is_live` the row counts as pushed by a program, and otherwise as read from a file.
  Outputs push(const std::string& stream, const std::vector<Value>& values, bool is_live = false);
  Outputs advance_to(Nanos time);
  Outputs finish();

  const Executor& executor() const { return *executor_; }
  const MemoryLog& log() const { return log_; }

 private:
  class Collector;

  void start();
  Outputs finish_input();

  std::shared_ptr<const plan::Plan> plan_;
  Mode mode_;
  ExecutorOptions options_;
  MemoryLog log_;
  Outputs outputs_;
  std::vector<std::unique_ptr<RowReceiver>> collectors_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace weir::testing

#pragma once

#include <map>
#include <string>

#include "base/log.hpp"
#include "operators/core/stream_operators.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// Writes a REJECT stream or ERRORS.
class FaultWriter : public Operator {
 public:
  void set_stream(const StreamOperator& stream) { stream_ = &stream; }
  bool is_read() const { return is_queried_ || stream_->has_subscribers(); }

 protected:
  FaultWriter(const OperatorSetup& setup, bool is_queried)
      : Operator(setup, Outlet::Validity::UntilInputIsDone), is_queried_(is_queried) {}

 private:
  bool is_queried_;
  const StreamOperator* stream_ = nullptr;
};

/// The writer of ERRORS. It holds one input's errors until its turn, and then gives them in the order of
/// their statements, however those were called.
class ErrorWriter final : public FaultWriter {
 public:
  explicit ErrorWriter(const OperatorSetup& setup);

  /// Whether it can still publish an error of that operator, which it cannot for its own readers.
  bool follows(Rank failed) const { return failed < rank_; }
  void add(Rank failed, std::string_view statement, std::string_view message, std::string_view json);

  void receive(const std::byte* row) override { outlet().publish(row); }
  void take_waiting_rows() override;

 private:
  Scheduler& scheduler_;
  Rank rank_;
  std::vector<std::pair<Rank, const std::byte*>> errors_;
};

struct FaultCounts {
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  /// Those of both kinds that nothing read.
  std::uint64_t unread = 0;
  /// They were due after the end of input.
  std::uint64_t unrun_timers = 0;
};

/// A rejected or failed row, for people. Long texts are cut.
struct RecentFault {
  /// The clock.
  Nanos time;
  /// The input that has rejected it, or empty.
  std::string stream;
  /// Where it came from, or the statement at which it has failed.
  std::string place;
  std::string message;
  std::string row;
};

/// Counts a project's bad rows, and logs those that nothing reads: the first few, and then counts.
class Faults {
 public:
  /// `given_values` are those of the plan, which the messages of row errors mask.
  Faults(const KernelContext& context, Log& log, std::vector<std::string> given_values)
      : context_(context), log_(log), given_values_(std::move(given_values)) {}

  void set_error_writer(ErrorWriter& errors) { errors_ = &errors; }
  void row_error(Rank failed, const Location& statement, std::string_view message, const RowLayout& layout,
                 const std::byte* row);
  /// For an error of that operator which no row is to blame for.
  void error(Rank failed, const Location& statement, std::string_view message) {
    report(failed, statement, message, "");
  }
  void count_reject(bool is_read, const std::string& stream, const Rejection& why, const RowOrigin& origin);

  void count_unrun_timer() { ++counts_.unrun_timers; }

  const FaultCounts& counts() const { return counts_; }
  const std::map<Rank, std::uint64_t>& failures() const { return failures_; }
  /// The latest hundred, from the oldest on.
  std::vector<RecentFault> recent() const;
  /// Logs the counts that have grown since they were last logged.
  void log_totals();

 private:
  struct Tally {
    std::uint64_t rows = 0;
    std::uint64_t logged = 0;
  };

  /// `json` is the row, or empty.
  void report(Rank failed, const Location& statement, std::string_view cause, const std::string& json);
  /// `subject` completes "3 rows ...".
  void log_unread(const std::string& subject, std::string_view message);

  void remember(std::string_view stream, std::string_view place, std::string_view message,
                std::string_view row);

  const KernelContext& context_;
  Log& log_;
  std::vector<std::string> given_values_;
  ErrorWriter* errors_ = nullptr;
  FaultCounts counts_;
  std::map<std::string, Tally> unread_;
  std::map<Rank, std::uint64_t> failures_;
  /// A ring, whose texts keep their memory.
  std::vector<RecentFault> recent_;
  std::size_t oldest_ = 0;
};

}  // namespace weir

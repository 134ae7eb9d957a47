// Rejected rows and row errors: counting them, logging them, and publishing them to ERRORS.
#pragma once

#include <map>
#include <string>

#include "base/log.hpp"
#include "operators/core/stream_operators.hpp"
#include "schema/rejection.hpp"

namespace weir {

/// The base of the operators that write a REJECT stream or ERRORS.
class FaultWriter : public Operator {
 public:
  void set_stream(const StreamOperator& stream) { stream_ = &stream; }
  bool is_read() const { return is_queried_ || (stream_->has_subscribers() && !stream_->is_muted()); }

 protected:
  FaultWriter(const OperatorSetup& setup, bool is_queried)
      : Operator(setup, Outlet::Validity::UntilInputIsDone), is_queried_(is_queried) {}

 private:
  bool is_queried_;
  const StreamOperator* stream_ = nullptr;
};

/// The writer of ERRORS. It buffers one input step's errors until its turn, and then publishes them in the
/// rank order of the operators that failed, in whatever order those were called.
class ErrorWriter final : public FaultWriter {
 public:
  explicit ErrorWriter(const OperatorSetup& setup);

  /// Whether an error of the operator `failed` can still be published. One of a reader of ERRORS cannot.
  bool runs_after(Rank failed) const { return failed < rank_; }
  void add(Rank failed, std::string_view statement, std::string_view message, std::string_view json);

  void receive(const std::byte* row) override { outlet().publish(row); }
  void take_waiting_rows() override;

 private:
  Scheduler& scheduler_;
  Rank rank_;
  std::vector<std::pair<Rank, const std::byte*>> errors_;
};

/// How the message starts when a window leaves out a late row.
constexpr std::string_view kRowIsLate = "the row is late";

struct FaultCounts {
  std::uint64_t rejected = 0;
  std::uint64_t failed = 0;
  /// The rejected and failed rows that nothing read.
  std::uint64_t unread = 0;
  /// Timers that never fired, because they were due after the end of input.
  std::uint64_t unrun_timers = 0;
  /// How many of the row errors only report that a window has left out a late row.
  std::uint64_t left_out = 0;

  /// The row errors that count against a row in its publisher's acknowledgement.
  std::uint64_t failed_outright() const { return failed - left_out; }
};

/// A rejected or failed row, as it is shown to people. Long texts are truncated.
struct RecentFault {
  /// The project's clock at the fault.
  Nanos time;
  /// The input stream that rejected the row, or empty for a row error.
  std::string stream;
  /// Where a rejected row came from, or the statement at which a row failed.
  std::string place;
  std::string message;
  std::string row;
};

/// Counts a project's bad rows, and logs those that nothing reads: the first few, and then counts.
class Faults {
 public:
  /// `given_values` are the parameter values from `Plan::given_values`, which are masked in the messages of
  /// row errors.
  Faults(const KernelContext& context, Log& log, std::vector<std::string> given_values)
      : context_(context), log_(log), given_values_(std::move(given_values)) {}

  void set_error_writer(ErrorWriter& errors) { errors_ = &errors; }
  void row_error(Rank failed, const Location& statement, std::string_view message, const RowLayout& layout,
                 const std::byte* row, Dropped dropped);
  /// Reports an error of the operator `failed`. `json` is the row as JSON, or empty if no row is to blame.
  void error(Rank failed, const Location& statement, std::string_view cause, const std::string& json = {},
             Dropped dropped = Dropped::Row);
  void count_reject(bool is_read, const std::string& stream, const Rejection& why, const RowOrigin& origin);

  void count_left_out() { ++counts_.left_out; }
  void count_unrun_timer() { ++counts_.unrun_timers; }

  const FaultCounts& counts() const { return counts_; }
  const std::map<Rank, std::uint64_t>& failures() const { return failures_; }
  /// The latest hundred faults, oldest first.
  std::vector<RecentFault> recent() const;
  /// Logs the counts that have grown since they were last logged.
  void log_totals();

 private:
  struct Tally {
    std::uint64_t rows = 0;
    std::uint64_t logged = 0;
  };

  /// `subject` completes "3 rows ...".
  void log_unread(const std::string& subject, std::string_view message);

  void record_recent(std::string_view stream, std::string_view place, std::string_view message,
                     std::string_view row);

  const KernelContext& context_;
  Log& log_;
  std::vector<std::string> given_values_;
  ErrorWriter* errors_ = nullptr;
  FaultCounts counts_;
  std::map<std::string, Tally> unread_;
  std::map<Rank, std::uint64_t> failures_;
  /// A ring buffer, whose strings reuse their memory.
  std::vector<RecentFault> recent_;
  std::size_t oldest_ = 0;
};

}  // namespace weir

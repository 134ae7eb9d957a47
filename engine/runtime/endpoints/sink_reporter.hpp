// Tells a project what became of the rows of a sink that has a SendPolicy: replies, and rows that were not
// sent.
#pragma once

#include "runtime/endpoints/send_settings.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// Why a row was not sent, or may not have arrived.
enum class UnsentReason { Expired, Disconnected, Restarted, Refused, Overflow, Stopped };

/// What became of rows with consecutive numbers. It has a reason, a reply or both.
struct SinkReport {
  std::optional<UnsentReason> reason = {};
  bool may_have_arrived = false;
  std::optional<SinkReply> reply = {};

  /// The end of a sentence about the rows, such as "were not sent, as ...".
  std::string text(std::uint64_t rows) const;
};

/// Reports run as input steps, in the order in which they are posted. The journal stores the number of the
/// last reported row atomically with them, so that a restart reports no row twice.
class SinkReporter {
 public:
  /// `layout` is that of the rows that the sink gets from `stream`.
  SinkReporter(std::shared_ptr<Worker> worker, std::string stream, std::string sink_name, RowLayout layout,
               ReportStreams streams);

  /// The name of the mark whose `rows` is the last reported row of the sink with this SinkPosition::run.
  static std::string mark_of(std::uint64_t run);

  bool wants_replies() const;
  /// Copies the rows, of which the first has the number `first`, and does not wait for the project. A project
  /// that has ended drops the report.
  void post(std::uint64_t run, std::uint64_t first, std::span<const InputRow> rows, SinkReport report) const;
  /// The number of the last row whose report the project has committed.
  std::uint64_t committed() const;

 private:
  struct State;

  std::shared_ptr<Worker> worker_;
  std::shared_ptr<State> state_;
};

}  // namespace weir

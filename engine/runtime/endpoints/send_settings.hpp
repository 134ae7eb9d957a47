// The keys `max_age`, `unsent` and `replies` of a sink that has a SendPolicy, and the columns of those
// streams.
#pragma once

#include "plan/plan.hpp"
#include "runtime/config/config.hpp"
#include "weir/connector.hpp"

namespace weir {

/// The paths of the inputs that hear what became of a sink's rows. Each is empty if the config names none.
struct ReportStreams {
  std::string unsent;
  std::string replies;
};

struct SendSettings {
  /// With the config's `max_age`.
  SendPolicy policy;
  ReportStreams streams;
};

/// The keys that the runtime reads for a sink with this policy.
std::vector<std::string> send_keys(const SendPolicy& policy);

// These throw a diagnostic, also if an input of `plan` does not fit the sink's stream.
SendSettings send_settings_of(const ConnectorConfig& sink, SendPolicy policy, const plan::Plan& plan);
ReportStreams report_streams_of(const ConnectorConfig& sink, const plan::Plan& plan);

enum class ReportKind { Unsent, Reply };
/// What fills a column of the input that `unsent` or `replies` names. `Mistyped` has the name of one of the
/// others, but not its type.
enum class ReportColumn { Reason, MayHaveArrived, Status, Body, OfSentRow, Mistyped, Other };

ReportColumn report_column(const Field& field, ReportKind kind, const Schema& sent);

}  // namespace weir

#include "runtime/endpoints/send_settings.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

void check_report_columns(const Setting& setting, ReportKind kind, const Schema& columns,
                          const Schema& sent) {
  for (const Field& field : columns) {
    const ReportColumn column = report_column(field, kind, sent);
    if (kind == ReportKind::Unsent && (column == ReportColumn::Mistyped || column == ReportColumn::Other))
      fail_at(setting.where,
              fmt::format("an unsent row has no column '{}' of type {}", field.name, field.type.name()),
              "it has the columns of the sink's stream, reason string and may_have_arrived bool");
    if (column == ReportColumn::Mistyped)
      fail_at(setting.where,
              fmt::format("a reply's column '{}' is not of type {}", field.name, field.type.name()),
              fmt::format("a reply has status int, body string and the columns of the sink's stream. For a "
                          "JSON field of that name, declare the column body ({} {})",
                          field.name, field.type.name()));
  }
}

std::string report_stream(const ConnectorConfig& sink, ReportKind kind, const plan::Plan& plan) {
  const Setting* setting = sink.settings.find(kind == ReportKind::Unsent ? "unsent" : "replies");
  if (setting == nullptr) return "";
  const std::string& key = setting->key;
  const Location& where = setting->where;
  const plan::StreamUri uri = stream_named(setting->text, where);
  if (uri.project != plan.project)
    fail_at(where, fmt::format("'{}' must name an input of the sink's own project, '{}'", key, plan.project));
  const plan::StreamId sent = plan.stream_at(sink.stream, sink.where);
  const plan::StreamId stream = plan.stream_at(uri.path, where);
  const plan::Input& input = plan.inputs[plan.input_of(stream, where)];
  if (plan.streams[sent].role == plan::Stream::Role::Table)
    fail_at(where,
            fmt::format("a table is sent once its project has ended, which is too late for '{}'", key));
  if (stream == sent) fail_at(where, fmt::format("'{}' cannot name the stream that the sink sends", key));
  if (input.time_column)
    fail_at(where, fmt::format("the input for '{}' cannot have a TIME clause", key),
            "remove the clause. Its rows then run at the project's clock, and are never late");
  check_report_columns(*setting, kind, plan.stored_schema_of(stream), plan.schema_of(sent));
  return plan.streams[stream].path;
}

}  // namespace

std::vector<std::string> send_keys(const SendPolicy& policy) {
  std::vector<std::string> keys{"max_age", "unsent"};
  if (policy.has_replies) keys.emplace_back("replies");
  return keys;
}

SendSettings send_settings_of(const ConnectorConfig& sink, SendPolicy policy, const plan::Plan& plan) {
  if (const Setting* max_age = sink.settings.find("max_age")) {
    policy.max_age.reset();
    if (max_age->text != "false") policy.max_age = Interval(max_age->as_amount(Type::Interval));
    if (policy.max_age == Interval::zero())
      fail_at(max_age->where, "max_age cannot be 0", "write max_age = false to let rows wait for ever");
  }
  return {policy, report_streams_of(sink, plan)};
}

ReportStreams report_streams_of(const ConnectorConfig& sink, const plan::Plan& plan) {
  return {report_stream(sink, ReportKind::Unsent, plan), report_stream(sink, ReportKind::Reply, plan)};
}

ReportColumn report_column(const Field& field, ReportKind kind, const Schema& sent) {
  const auto if_typed = [](bool fits, ReportColumn column) { return fits ? column : ReportColumn::Mistyped; };
  const Type& type = field.type;
  if (kind == ReportKind::Unsent) {
    if (field.name == "reason") return if_typed(type == Type::String, ReportColumn::Reason);
    if (field.name == "may_have_arrived") return if_typed(type == Type::Bool, ReportColumn::MayHaveArrived);
  } else {
    if (field.name == "status")
      return if_typed(type == Type::Int || type == Type::Long, ReportColumn::Status);
    if (field.name == "body")
      return if_typed(type == Type::String || type == Type::Tuple, ReportColumn::Body);
  }
  const auto same_name = find_field(sent, field.name);
  return same_name ? if_typed(sent[*same_name].type == type, ReportColumn::OfSentRow) : ReportColumn::Other;
}

}  // namespace weir

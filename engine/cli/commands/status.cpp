// `weir status`, which prints the state of a daemon's projects.
#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/client.hpp"

namespace weir::cli {
namespace {

using boost::json::value;

std::string_view text_at(const value& object, std::string_view key) { return object.at(key).as_string(); }
std::uint64_t count_at(const value& object, std::string_view key) {
  return object.at(key).to_number<std::uint64_t>();
}

std::string partition_text(const value& partition) {
  std::string text = fmt::format("  partition {}: ", count_at(partition, "partition"));
  if (partition.at("owner").is_null()) {
    text += "no owner";
  } else {
    text += fmt::format("{}, lag {}", printable(text_at(partition, "owner")),
                        counted(count_at(partition, "lag"), "message"));
    if (count_at(partition, "lag") != 0)
      text += fmt::format(" and {:.1f} s", partition.at("lag_seconds").to_number<double>());
  }
  if (!partition.at("error").is_null())
    text += fmt::format(", {}: {}", partition.at("failed").as_bool() ? "failed" : "held up",
                        text_at(partition, "error"));
  return text + '\n';
}

// A file that works gets no line. An older version of the daemon lists only connections, and sends no
// "state".
std::string link_text(const value& link) {
  const boost::json::object& members = link.as_object();
  const bool has_reason = members.contains("reason") && !link.at("reason").is_null();
  const std::uint64_t gaps = count_at(link, "gaps");
  if (members.contains("remote") && !link.at("remote").as_bool() && !has_reason && gaps == 0) return "";

  const std::string_view direction = text_at(link, "direction");
  std::string text = "  ";
  if (!text_at(link, "stream").empty())
    text += fmt::format("{} {} ", text_at(link, "stream"),
                        direction == "in"    ? "from"
                        : direction == "out" ? "to"
                                             : "in");
  text += fmt::format("{}: {}", text_at(link, "peer"),
                      link.at("connected").as_bool() ? "connected" : "not connected");
  if (gaps != 0)
    text += fmt::format(", {} of {}", counted(gaps, "gap"), counted(count_at(link, "missed_rows"), "row"));
  if (has_reason)
    text += fmt::format("\n    {} since {}: {}", text_at(link, "state"), text_at(link, "since"),
                        text_at(link, "reason"));
  return text + '\n';
}

std::string project_text(const value& project) {
  std::string text = fmt::format("{}: {}", text_at(project, "name"), text_at(project, "state"));
  if (!project.at("clock").is_null()) text += fmt::format(", clock {}", text_at(project, "clock"));
  for (const char* count : {"rejected", "failed", "late", "queued"}) {
    if (count_at(project, count) != 0)
      text += fmt::format(", {} {}", with_thousands(count_at(project, count)), count);
  }
  text += '\n';
  if (!project.at("error").is_null()) text += fmt::format("  {}\n", text_at(project, "error"));

  for (const value& stream : project.at("streams").as_array()) {
    const std::string_view role = text_at(stream, "role");
    if (role == "input" || role == "output" || role == "table")
      text += fmt::format("  {} {}: {}\n", role, text_at(stream, "name"),
                          counted(count_at(stream, "rows"), "row"));
  }
  for (const value& binding : project.at("bindings").as_array())
    text += fmt::format("  {} -> {}: {}\n", text_at(binding, "from"), text_at(binding, "to"),
                        text_at(binding, "columns"));
  for (const value& link : project.at("connections").as_array()) text += link_text(link);
  // An older version of the daemon does not send "partitions".
  if (const value* partitions = project.as_object().if_contains("partitions")) {
    for (const value& partition : partitions->as_array()) text += partition_text(partition);
  }
  return text;
}

}  // namespace

ExitStatus status(const Arguments& arguments, FileSystem& files, Log& log) {
  const net::HttpResponse answer =
      net::send_request(request_for(arguments, UriScope::DaemonOrProject, "GET", "/v1/projects"));
  throw_if_failed(answer);
  const boost::json::object status = json_of(answer);
  const boost::json::array projects =
      status.contains("projects") ? status.at("projects").as_array() : boost::json::array(1, status);
  std::string text;
  if (const value* cluster = status.if_contains("cluster"))
    text = fmt::format("cluster of {}, {} {}\n", counted(count_at(*cluster, "daemons"), "daemon"),
                       cluster->at("connected").as_bool() ? "seen from" : "out of the reach of",
                       printable(text_at(*cluster, "daemon")));
  for (const value& project : projects) text += project_text(project);
  if (projects.empty()) log.info("the daemon has no project");
  print(files, arguments.json ? answer.body : text);
  return ExitStatus::Done;
}

}  // namespace weir::cli

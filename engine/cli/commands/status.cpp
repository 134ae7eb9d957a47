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

std::string project_text(const value& project) {
  std::string text = fmt::format("{}: {}", text_at(project, "name"), text_at(project, "state"));
  if (!project.at("clock").is_null()) text += fmt::format(", clock {}", text_at(project, "clock"));
  for (const char* count : {"rejected", "failed", "late", "queued"}) {
    if (count_at(project, count) != 0)
      text += fmt::format(", {} {}", with_thousands(count_at(project, count)), count);
  }
  text += '\n';
  if (!project.at("error").is_null()) text += fmt::format("  {}\n", text_at(project, "error"));
  for (const value& error : project.at("connector_errors").as_array())
    text += fmt::format("  {}\n", std::string_view(error.as_string()));
  for (const value& stream : project.at("streams").as_array()) {
    const std::string_view role = text_at(stream, "role");
    if (role == "input" || role == "output" || role == "table")
      text += fmt::format("  {} {}: {}\n", role, text_at(stream, "name"),
                          counted(count_at(stream, "rows"), "row"));
  }
  for (const value& binding : project.at("bindings").as_array())
    text += fmt::format("  {} -> {}: {}\n", text_at(binding, "from"), text_at(binding, "to"),
                        text_at(binding, "columns"));
  for (const value& link : project.at("connections").as_array()) {
    const std::uint64_t gaps = count_at(link, "gaps");
    text += fmt::format(
        "  {} {} {}: {}{}\n", text_at(link, "stream"), text_at(link, "direction") == "in" ? "from" : "to",
        text_at(link, "peer"), link.at("connected").as_bool() ? "connected" : "not connected",
        gaps == 0
            ? ""
            : fmt::format(", {} of {}", counted(gaps, "gap"), counted(count_at(link, "missed_rows"), "row")));
  }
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

// `weir deploy`, which uploads a module and the files that it needs to a daemon.
#include <filesystem>
#include <future>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/job.hpp"
#include "formats/utf8.hpp"
#include "syntax/module_parser.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr std::size_t kMaxDeployedFiles = 10'000;

const ast::Name* file_named_in(const ast::Statement& statement) {
  if (const auto* load = std::get_if<ast::LoadModule>(&statement.body)) return &load->file;
  const auto* import = std::get_if<ast::Import>(&statement.body);
  return import == nullptr ? nullptr : &import->file;
}

/// Adds the file to `texts`, and recursively the local files that it loads or imports. The daemon looks for
/// any others on its module path, and reports compile errors.
void add_file(const fs::path& name, const fs::path& folder, FileSystem& files, json::object& texts) {
  if (texts.contains(name.string())) return;
  if (texts.size() == kMaxDeployedFiles)
    throw Error(fmt::format("at most {} can be deployed at once", counted(kMaxDeployedFiles, "file")));
  const auto source = std::make_shared<const SourceFile>(name, read_source_text(files, folder / name));
  if (!is_utf8(source->text())) throw Error(fmt::format("{} is not UTF-8", (folder / name).string()));
  texts[name.string()] = source->text();
  if (lower_case(name.extension().string()) == ".jobscript") return;
  Diagnostics unreported;
  for (const ast::Statement& statement : syntax::parse_module(source, unreported)) {
    const ast::Name* other = file_named_in(statement);
    if (other == nullptr) continue;
    const fs::path plain = (name.parent_path() / other->text).lexically_normal();
    const fs::path path =
        files.is_file((folder / plain).string() + ".sql") ? fs::path(plain.string() + ".sql") : plain;
    if (files.is_file(folder / path)) add_file(path, folder, files, texts);
  }
}

json::object assignments(const std::vector<std::string>& texts, std::string_view usage) {
  json::object values;
  for (const std::string& text : texts) {
    const auto [name, value] = split_assignment(text, usage);
    values[name] = value;
  }
  return values;
}

net::HttpResponse send_showing_progress(const net::HttpRequest& request, const net::HttpRequest& status,
                                        Log& log) {
  std::future<net::HttpResponse> answer =
      std::async(std::launch::async, [&] { return net::send_request(request); });
  while (answer.wait_for(std::chrono::seconds(2)) == std::future_status::timeout) {
    try {
      const json::object project = json_of(net::send_request(status));
      if (const json::value* share = project.if_contains("rebuilt"); share != nullptr && share->is_number())
        log.info(
            fmt::format("the new code has run {:.0f}% of the journal", 100 * share->to_number<double>()));
    } catch (const Error& error) {
      log.debug(fmt::format("the progress is unknown: {}", error.what()));
    }
  }
  return answer.get();
}

std::string change_text(const json::object& change) {
  const auto rows = change.at("rows").to_number<std::uint64_t>();
  const std::string count =
      rows == 0 ? "no row differs"
                : fmt::format("{}{} differ{}", change.at("at_least").as_bool() ? "at least " : "",
                              counted(rows, "row"), rows == 1 ? "s" : "");
  return change.at("first").is_null()
             ? count
             : fmt::format("{}, the first at {}", count, printable(change.at("first").as_string()));
}

// An older version of the daemon sends neither "rebuilt" nor "changes".
std::string report_of(const json::object& outcome, const Arguments& arguments) {
  std::string report;
  for (const auto& [key, done, planned] : {std::tuple("rebuilt", "is rebuilt", "would be rebuilt"),
                                           std::tuple("emptied", "starts empty", "would start empty")}) {
    if (!outcome.contains(key)) continue;
    for (const json::value& name : outcome.at(key).as_array())
      report += fmt::format("{} {}\n", printable(name.as_string()), arguments.dry_run ? planned : done);
  }
  if (const json::value* changes = outcome.if_contains("changes");
      changes != nullptr && changes->is_object()) {
    for (const auto& [stream, change] : changes->at("streams").as_object())
      report += fmt::format("{}: {}\n", printable(stream), change_text(change.as_object()));
  }
  return report;
}

}  // namespace

ExitStatus deploy(const Arguments& arguments, FileSystem& files, Log& log) {
  net::HttpRequest request = request_for(arguments, UriScope::Project, "PUT", "/v1/projects");
  const net::HttpRequest status = request_for(arguments, UriScope::Project, "GET", "/v1/projects");
  std::vector<std::string> flags;
  if (arguments.dry_run) flags.emplace_back("dry_run=true");
  if (arguments.rebuild == RebuildPolicy::AcceptShortHistory) flags.emplace_back("accept_short_history=true");
  if (arguments.rebuild == RebuildPolicy::Skip) flags.emplace_back("no_rebuild=true");
  if (!flags.empty()) request.target += "?" + joined(flags, "&");
  const fs::path module = arguments.file;
  json::object texts;
  add_file(module.filename(), module.parent_path(), files, texts);
  json::object deployment{{"module", module.filename().string()},
                          {"files", texts},
                          {"parameters", assignments(arguments.parameters, "--param NAME=VALUE")},
                          {"bindings", assignments(arguments.bindings, "--bind STREAM=URI")},
                          {"settings", assignments(arguments.settings, "--set KEY=VALUE")}};
  if (!arguments.drops.empty())
    deployment["drop"] = json::array(arguments.drops.begin(), arguments.drops.end());
  const std::string body = json::serialize(deployment);
  set_body(request, "application/json", body);
  const net::HttpResponse answer = send_showing_progress(request, status, log);
  throw_if_failed(answer);
  const json::object outcome = json_of(answer);
  for (const json::value& warning : outcome.at("warnings").as_array()) log.diagnostic(warning.as_string());
  // An older version of the daemon sends neither "replaces" nor "emptied".
  const bool replaces = outcome.contains("replaces") && outcome.at("replaces").as_bool();
  const std::string_view action = replaces
                                      ? (arguments.dry_run ? "would take the new code" : "runs the new code")
                                      : (arguments.dry_run ? "would start" : "has started");
  log.info(fmt::format("project '{}' {}, from {}", std::string_view(outcome.at("project").as_string()),
                       action, counted(texts.size(), "file")));
  if (!replaces) return ExitStatus::Done;
  print(files, report_of(outcome, arguments));
  return ExitStatus::Done;
}

}  // namespace weir::cli

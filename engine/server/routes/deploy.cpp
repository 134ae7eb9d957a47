// The routes that deploy and undeploy projects.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "server/http/request_log.hpp"
#include "server/routes.hpp"

namespace weir::server {
namespace {

namespace json = boost::json;

constexpr std::size_t kMaxDeploymentBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxProjectNameBytes = 200;
/// What a client sends to start a project, or to change its code.
struct Upload {
  Deployment deployment;
  std::map<std::string, std::string> files;
};

/// Returns the members of the object `request[key]` as text. Numbers and booleans are converted.
std::map<std::string, std::string> texts_in(const json::object& request, std::string_view key) {
  const json::value* members = request.if_contains(key);
  if (members == nullptr) return {};
  if (!members->is_object()) throw HttpError(400, fmt::format("'{}' must be an object", key));
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : members->get_object()) {
    if (value.is_structured() || value.is_null())
      throw HttpError(400, fmt::format("'{}' in '{}' must be a single value", excerpt(name), key));
    texts[name] = value.is_string()   ? std::string(value.get_string())
                  : value.is_double() ? fmt::format("{}", value.get_double())
                                      : json::serialize(value);
  }
  return texts;
}

Upload upload_in(const std::string& name, const std::string& body) {
  boost::system::error_code malformed;
  const json::value parsed = json::parse(body, malformed);
  if (!parsed.is_object()) throw HttpError(400, "the body is not a JSON object");
  const json::object& request = parsed.get_object();
  Settings keys;
  for (const auto& member : request) keys.set({member.key(), ""});
  keys.allow_only({"module", "files", "parameters", "bindings", "settings", "drop"});
  const json::value* module = request.if_contains("module");
  if (module == nullptr || !module->is_string())
    throw HttpError(400, "'module' must name the top module among the files");

  Deployment deployment{{{name, {}}, {std::string(module->get_string()), {}}}};
  for (const auto& [key, text] : texts_in(request, "parameters"))
    deployment.project.parameters.push_back({{key, {}}, text});
  for (const auto& [key, text] : texts_in(request, "bindings"))
    deployment.project.bindings.push_back({{key, {}}, text});
  for (const auto& [key, text] : texts_in(request, "settings")) deployment.project.settings.set({key, text});
  if (const json::value* drops = request.if_contains("drop")) {
    if (!drops->is_array() || !std::ranges::all_of(drops->get_array(), &json::value::is_string))
      throw HttpError(400, "'drop' must be a list of names");
    for (const json::value& drop : drops->get_array()) deployment.drops.emplace_back(drop.get_string());
  }
  return {deployment, texts_in(request, "files")};
}

Upload single_module_upload(const std::string& name, const std::string& sql) {
  if (trimmed(sql).empty()) throw HttpError(400, "the body must be a module, or JSON with its files");
  return {{{{name, {}}, {name + ".sql", {}}}}, {{name + ".sql", sql}}};
}

json::value changes_json(const OutputChanges& changes) {
  const auto time_json = [](Nanos time) {
    return time == kNoTime ? json::value() : json::value(timestamp_text(time));
  };
  json::object streams;
  for (const auto& [stream, change] : changes.by_stream)
    streams[stream] = json::object{
        {"rows", change.rows}, {"first", time_json(change.first)}, {"at_least", change.is_lower_bound}};
  return json::object{{"since", time_json(changes.since)}, {"streams", std::move(streams)}};
}

}  // namespace

Task<> put_project(Exchange& exchange, ServerContext& context) {
  const std::string& name = exchange.path().back();
  if (name.size() > kMaxProjectNameBytes || !is_utf8(name) ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    throw HttpError(400, fmt::format("a project's name is up to {} bytes of UTF-8, with no control character",
                                     kMaxProjectNameBytes));
  const bool is_dry_run = exchange.flag("dry_run");
  const RebuildPolicy rebuild = exchange.flag("no_rebuild")             ? RebuildPolicy::Skip
                                : exchange.flag("accept_short_history") ? RebuildPolicy::AcceptShortHistory
                                                                        : RebuildPolicy::Exact;
  const std::string body = co_await exchange.read_whole_body(kMaxDeploymentBytes);
  RequestLog warnings;
  DeployOutcome outcome;
  const std::function<void()> deploy = [&] {
    Upload upload = exchange.content_type() == "application/json" ? upload_in(name, body)
                                                                  : single_module_upload(name, body);
    upload.deployment.is_dry_run = is_dry_run;
    upload.deployment.rebuild = rebuild;
    outcome = context.catalog.deploy(upload.deployment, upload.files, warnings);
  };
  co_await context.run_in_background(deploy);
  const json::value answer{
      {"project", name},
      {"deployed", !is_dry_run},
      {"replaces", outcome.replaces_code},
      {"rebuilt", json::array(outcome.state.rebuilt.begin(), outcome.state.rebuilt.end())},
      {"emptied", json::array(outcome.state.emptied.begin(), outcome.state.emptied.end())},
      {"changes", outcome.outputs ? changes_json(*outcome.outputs) : nullptr},
      {"warnings", warnings.messages}};
  const int status = is_dry_run || outcome.replaces_code ? 200 : 201;
  co_await exchange.respond(status, answer);
}

Task<> delete_project(Exchange& exchange, ServerContext& context) {
  const std::string& name = exchange.path().back();
  const std::function<void()> undeploy = [&] { context.catalog.undeploy(name); };
  co_await context.run_in_background(undeploy);
  const json::value answer{{"project", name}, {"deployed", false}};
  co_await exchange.respond(200, answer);
}

}  // namespace weir::server

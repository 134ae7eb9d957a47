// `weir describe`, which prints the fields of a schema or a stream.
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "project/compile.hpp"
#include "tools/field_text.hpp"

namespace weir::cli {
namespace {

struct Described {
  Schema fields;
  /// The SQL of the computed columns, by their names.
  std::map<std::string, std::string> expressions = {};
};

const Schema& schema_called(const std::string& name, const plan::Plan& plan, const std::string& file) {
  // While nothing is bound, a capture holds no columns, so the generic schema that shows the capture is more
  // useful.
  if (const auto generic = plan.generic_streams.find(name);
      generic != plan.generic_streams.end() && plan.external_bindings.empty())
    return generic->second;
  if (const auto stream = plan.find_stream(name)) return plan.schema_of(*stream);
  if (const auto named = plan.schemas.find(name); named != plan.schemas.end()) return named->second;
  std::vector<std::string> names;
  for (const auto& [declared, schema] : plan.schemas) names.push_back(declared);
  for (const plan::Stream& stream : plan.streams) names.push_back(stream.path);
  fail_at({}, fmt::format("{} has no schema or stream '{}'", file, excerpt(name)), suggestion(name, names));
}

Described described(const std::string& name, const plan::Plan& plan, const std::string& file) {
  Described result{schema_called(name, plan, file)};
  const std::optional<plan::StreamId> stream = plan.find_stream(name);
  for (std::size_t i = 0; stream && i < plan.streams[*stream].computed.size(); ++i) {
    if (const plan::Expr& value = plan.streams[*stream].computed[i])
      result.expressions.emplace(plan.schema_of(*stream)[i].name, value->where.text());
  }
  return result;
}

// Returns the schema to describe. The module is only planned, so that it can be described even if running it
// needs other projects or a source of time.
Described schema_in_module(const Arguments& arguments, FileSystem& files, Log& log) {
  const Config config = config_of(arguments, files);
  Diagnostics diagnostics;
  const auto plan = plan_of(plan_request(config, 0, files), files, diagnostics);
  diagnostics.throw_if_errors();
  for (const std::string& warning : diagnostics.warnings()) log.diagnostic(warning);
  return described(arguments.name, *plan, arguments.file);
}

Described schema_in_config(const Arguments& arguments, FileSystem& files, Log& log) {
  const Job job = compile_job(arguments, files, log);
  const std::string& name = arguments.name;
  const std::size_t end = name.find('/');
  if (end == std::string::npos)
    fail_at({}, fmt::format("'{}' names no project", excerpt(name)), "with a config, write PROJECT/NAME");
  const plan::Plan& plan = job.topology.plan(job.config.project_named(name.substr(0, end), {}));
  return described(name.substr(end + 1), plan, "project " + plan.project);
}

}  // namespace

ExitStatus describe(const Arguments& arguments, FileSystem& files, Log& log) {
  std::string text;
  const auto [fields, expressions] =
      (arguments.names_a_config() ? schema_in_config : schema_in_module)(arguments, files, log);
  for (const Field& field : fields) {
    text += tools::field_text(field);
    if (expressions.contains(field.name)) text += fmt::format(" AS ({})", expressions.at(field.name));
    text += (arguments.origins ? "  -- " + tools::origin_text(field) : "") + "\n";
  }
  print(files, text);
  return ExitStatus::Done;
}

}  // namespace weir::cli

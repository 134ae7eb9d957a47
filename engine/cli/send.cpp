#include <fmt/core.h>

#include "base/file_name.hpp"
#include "cli/client.hpp"
#include "cli/job.hpp"
#include "connectors/file_choice.hpp"

namespace weir::cli {
namespace {

constexpr std::size_t kChunkSize = std::size_t{128} * 1024;

// The daemon calls the file "body".
std::string about_file(std::string_view message, const std::string& name) {
  constexpr std::string_view kBody = "body";
  return message.starts_with(kBody) ? name + std::string(message.substr(kBody.size())) : std::string(message);
}

std::int64_t report(const boost::json::object& receipt, const std::string& name, Log& log) {
  if (const boost::json::value* warnings = receipt.if_contains("warnings")) {
    for (const boost::json::value& warning : warnings->as_array())
      log.warning(about_file(warning.as_string(), name));
  }
  for (const boost::json::value& error : receipt.at("errors").as_array()) {
    const std::string source = about_file(error.at("source").as_string(), name);
    log.warning(fmt::format(
        "{}: {}", source == name ? fmt::format("{}, row {}", name, error.at("row").as_int64()) : source,
        std::string_view(error.at("message").as_string())));
  }
  const std::int64_t rejected = receipt.at("rejected").as_int64();
  std::string summary = counted(receipt.at("accepted").as_int64(), "row") + " accepted";
  if (rejected != 0) summary += fmt::format("; {} rejected", with_thousands(rejected));
  if (const boost::json::value* skipped = receipt.if_contains("skipped"))
    summary += fmt::format("; {} skipped", with_thousands(skipped->as_int64()));
  log.info(summary);
  if (const boost::json::value* error = receipt.if_contains("error"))
    throw Error(about_file(error->as_string(), name));
  return rejected;
}

std::string query_of(const Settings& keys) {
  std::string query;
  for (const Setting& key : keys.all()) {
    if (!TextSettings::has_key(key.key)) continue;
    query += fmt::format("{}{}={}", query.empty() ? '?' : '&', net::percent_encoded(key.key),
                         net::percent_encoded(key.text));
  }
  return query;
}

/// Gives how many rows were rejected.
std::int64_t send_file(net::HttpRequest request, const FileChoice& choice, FileSystem& files, Log& log) {
  const std::unique_ptr<FileReader> file = choice.open(files);
  std::vector<char> chunk(kChunkSize);
  request.content_type = choice.format == FileFormat::Csv ? "text/csv" : "application/x-ndjson";
  request.body = [&]() -> std::optional<std::string_view> {
    const auto size = file->read(chunk);
    return size ? std::optional(std::string_view(chunk.data(), *size)) : std::nullopt;
  };
  const net::HttpAnswer answer = net::ask(request);
  const boost::json::object receipt = json_of(answer);
  if (!receipt.contains("accepted")) check(answer);
  return report(receipt, file_name(choice.path, FileSystem::Use::Read), log);
}

}  // namespace

ExitStatus send(const Arguments& arguments, FileSystem& files, Log& log) {
  net::HttpRequest request = request_for(arguments, Naming::Stream, "POST", "/v1/streams");
  const Settings keys = keys_of_lone_file(arguments);
  const FileList list(choose_file(keys, ""), keys);
  // The daemon knows whether the stream has a TIME.
  TextSettings::from(keys, {list.format(), true, TextOrigin::Request}, {"file", "format"});
  request.target += query_of(keys);
  std::int64_t rejected = 0;
  for (const FileChoice& choice : list.all()) rejected += send_file(request, choice, files, log);
  return rejected == 0 ? ExitStatus::Done : ExitStatus::UnreadBadRows;
}

}  // namespace weir::cli

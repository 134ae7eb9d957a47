#include <fmt/core.h>

#include "base/file_name.hpp"
#include "base/gzip.hpp"
#include "cli/client.hpp"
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
  log.info(fmt::format("{} accepted{}", counted(receipt.at("accepted").as_int64(), "row"),
                       rejected == 0 ? "" : fmt::format("; {} rejected", with_thousands(rejected))));
  if (const boost::json::value* error = receipt.if_contains("error"))
    throw Error(about_file(error->as_string(), name));
  return rejected;
}

}  // namespace

ExitStatus send(const Arguments& arguments, FileSystem& files, Log& log) {
  net::HttpRequest request = request_for(arguments, Naming::Stream, "POST", "/v1/streams");
  Settings keys;
  keys.set({"file", arguments.file});
  if (!arguments.format.empty()) keys.set({"format", arguments.format});
  const FileChoice choice = choose_file(keys, "", {});
  const std::string name = file_name(choice.path, FileSystem::Use::Read);
  std::unique_ptr<FileReader> file = files.open(choice.path);
  if (choice.is_gzip) file = gzip_reader(std::move(file), name);

  std::vector<char> chunk(kChunkSize);
  request.content_type = choice.format == FileFormat::Csv ? "text/csv" : "application/x-ndjson";
  request.body = [&]() -> std::optional<std::string_view> {
    const auto size = file->read(chunk);
    return size ? std::optional(std::string_view(chunk.data(), *size)) : std::nullopt;
  };
  const net::HttpAnswer answer = net::ask(request);
  const boost::json::object receipt = json_of(answer);
  if (!receipt.contains("accepted")) check(answer);
  return report(receipt, name, log) == 0 ? ExitStatus::Done : ExitStatus::UnreadBadRows;
}

}  // namespace weir::cli

// The subcommands of the `weir` program. Each is defined in a file of commands/.
#pragma once

#include "base/io/file.hpp"
#include "base/log.hpp"
#include "cli/arguments.hpp"

namespace weir::cli {

/// `UnreadBadRows` means that the command finished, but some rows were rejected or failed. For `weir run`,
/// a bad row counts only if nothing read it from a REJECT or ERRORS stream.
enum class ExitStatus { Done = 0, UnreadBadRows = 1, TestFailed = 1, Differs = 1, Failed = 2 };

ExitStatus run(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus check(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus describe(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus explain(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus infer(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus test(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus functions(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus serve(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus bench(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus replay(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus send(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus subscribe(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus query(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus status(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus deploy(const Arguments& arguments, FileSystem& files, Log& log);
ExitStatus undeploy(const Arguments& arguments, FileSystem& files, Log& log);

/// Writes to standard output, and throws if that fails.
inline void print(FileSystem& files, std::string_view text) {
  const auto output = files.create(std::string(kStandardStream));
  output->write(text);
  output->close();
}

}  // namespace weir::cli

// `weir infer`, which prints a CREATE INPUT STREAM statement that can read a file.
#include "tools/infer/infer.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "formats/utf8.hpp"

namespace weir::cli {

ExitStatus infer(const Arguments& arguments, FileSystem& files, Log& log) {
  const tools::InferredStream stream = tools::infer_stream(single_file_settings(arguments), files);
  std::string comments;
  for (const std::string& note : stream.notes) {
    log.warning(note);
    comments += fmt::format("-- {}\n", printable(note));
  }
  print(files, comments + stream.declaration());
  return stream.broken_rows == 0 ? ExitStatus::Done : ExitStatus::UnreadBadRows;
}

}  // namespace weir::cli

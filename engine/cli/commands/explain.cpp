// `weir explain`, which prints the compiled plan as text or as a Graphviz graph.
#include "tools/explain.hpp"

#include "cli/commands.hpp"
#include "cli/job.hpp"

namespace weir::cli {

ExitStatus explain(const Arguments& arguments, FileSystem& files, Log& log) {
  const Job job = compile_job(arguments, files, log);
  print(files,
        arguments.dot ? tools::explain_as_dot(job.topology) : tools::explain_as_text(job.topology, log));
  return ExitStatus::Done;
}

}  // namespace weir::cli

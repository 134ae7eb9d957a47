// The fuzz targets for the parsers of SQL and of job scripts.
#include "fuzz/targets.hpp"
#include "syntax/job_script/job_script_parser.hpp"
#include "syntax/module_parser.hpp"

namespace weir::fuzz {
namespace {

void parse_with(decltype(syntax::parse_module)& parse, std::string_view bytes) {
  try {
    Diagnostics diagnostics;
    parse(std::make_shared<SourceFile>("fuzz", std::string(bytes)), diagnostics);
    diagnostics.throw_if_errors();
  } catch (const DiagnosticError& error) {
    require(std::string_view(error.what()).starts_with("fuzz:"), "an error has a place");
  }
}

}  // namespace

void sql(std::string_view bytes) { parse_with(syntax::parse_module, bytes); }
void job_script(std::string_view bytes) { parse_with(syntax::parse_job_script, bytes); }

}  // namespace weir::fuzz

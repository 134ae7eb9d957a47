#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "tools/test/test_case.hpp"
#include "syntax/module_parser.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

struct Tally {
  std::size_t passed = 0;
  std::size_t failed = 0;
  /// Tests and files that could not be run.
  std::size_t broken = 0;
};

std::vector<std::string> files_at(const std::string& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file() && lower_case(entry.path().extension().string()) == ".sql")
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

class Tester {
 public:
  Tester(const Arguments& arguments, FileSystem& files, Log& log)
      : files_(files), log_(log), output_(files.create(std::string(kStandardStream))) {
    request_.module_path = arguments.module_path;
    request_.module_path.push_back(standard_modules());
    for (const std::string& plugin : arguments.plugins) request_.registry.add_plugin(plugin);
  }

  void run_file(const std::string& path) {
    ast::Module statements;
    const auto read = [&] {
      request_.module = std::make_shared<const SourceFile>(path, read_source_text(files_, path));
      Diagnostics diagnostics;
      statements = syntax::parse_module(request_.module, diagnostics);
      diagnostics.throw_if_errors();
    };
    if (!attempt(read)) return;
    for (const ast::Statement& statement : statements) {
      if (const auto* test = std::get_if<ast::Test>(&statement.body)) attempt([&] { run(*test, path); });
    }
  }

  Tally finish() {
    output_->close();
    return tally_;
  }

 private:
  template <class Work>
  bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const DiagnosticError& error) {
      // A module that does not compile is the same error for each of its tests.
      if (reported_.insert(error.what()).second) log_.diagnostic(error.what());
    } catch (const Error& error) {
      log_.error(error.what());
    }
    ++tally_.broken;
    return false;
  }

  void run(const ast::Test& test, const std::string& path) {
    request_.test = &test;
    request_.project = fs::path(test.module ? test.module->text : path).stem();
    const auto failure = failure_of_test(request_, files_, log_);
    if (failure) output_->write(*failure);
    ++(failure ? tally_.failed : tally_.passed);
  }

  FileSystem& files_;
  Log& log_;
  std::unique_ptr<FileWriter> output_;
  plan::PlanRequest request_;
  std::set<std::string> reported_;
  Tally tally_;
};

}  // namespace

ExitStatus test(const Arguments& arguments, FileSystem& files, Log& log) {
  Tester tester(arguments, files, log);
  for (const std::string& path : arguments.paths) {
    for (const std::string& file : files_at(path)) tester.run_file(file);
  }
  const auto [passed, failed, broken] = tester.finish();
  if (passed + failed + broken == 0) fail_at({}, "there is no TEST in " + joined(arguments.paths));
  log.info(fmt::format("{} passed{}{}", counted(passed, "test"),
                       failed == 0 ? "" : fmt::format("; {} failed", failed),
                       broken == 0 ? "" : fmt::format("; {} could not run", broken)));
  return broken != 0 ? ExitStatus::Failed : failed != 0 ? ExitStatus::TestFailed : ExitStatus::Done;
}

}  // namespace weir::cli

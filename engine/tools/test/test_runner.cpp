#include "tools/test/test_runner.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "syntax/module_parser.hpp"
#include "tools/test/test_case.hpp"

namespace weir::tools {
namespace {

namespace fs = std::filesystem;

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

class TestRunner {
 public:
  TestRunner(const TestRequest& request, FileWriter& reports, FileSystem& files, Log& log)
      : files_(files), log_(log), reports_(reports) {
    request_.module_path = request.module_path;
    request_.registry = request.registry;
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

  const TestCounts& counts() const { return counts_; }

 private:
  template <class Work>
  bool attempt(const Work& work) {
    try {
      work();
      return true;
    } catch (const DiagnosticError& error) {
      // A module that does not compile gives the same error for each of its tests, so each error is reported
      // once.
      if (reported_.insert(error.what()).second) log_.diagnostic(error.what());
    } catch (const Error& error) {
      log_.error(error.what());
    }
    ++counts_.broken;
    return false;
  }

  void run(const ast::Test& test, const std::string& path) {
    request_.test = &test;
    request_.project = fs::path(test.module ? test.module->text : path).stem();
    const auto failure = failure_of_test(request_, files_, log_);
    if (failure) reports_.write(*failure);
    ++(failure ? counts_.failed : counts_.passed);
  }

  FileSystem& files_;
  Log& log_;
  FileWriter& reports_;
  plan::PlanRequest request_;
  std::set<std::string> reported_;
  TestCounts counts_;
};

}  // namespace

TestCounts run_tests(const TestRequest& request, FileWriter& reports, FileSystem& files, Log& log) {
  TestRunner runner(request, reports, files, log);
  for (const std::string& path : request.paths) {
    for (const std::string& file : files_at(path)) runner.run_file(file);
  }
  return runner.counts();
}

}  // namespace weir::tools

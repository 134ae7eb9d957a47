#pragma once

#include "base/diagnostics.hpp"
#include "base/io/file.hpp"
#include "plan/plan.hpp"
#include "weir/registry.hpp"

namespace weir::plan {

/// A parameter or a binding of the top module, as a config or the command line gives it.
struct NamedText {
  ast::Name name;
  std::string text;
};

struct PlanRequest {
  std::string project;
  std::shared_ptr<const SourceFile> module;
  std::vector<NamedText> parameters = {};
  /// Each text is a URI.
  std::vector<NamedText> bindings = {};
  std::vector<std::string> module_path = {};
  Registry registry = {};
  /// Those that STORE may name, beside `memory`.
  std::vector<std::string> stores = {};
  /// The columns of another project's stream, for an input that captures them. Throws if it cannot tell.
  std::function<Schema(const StreamUri&, const Location&)> schema_in_other_project = {};
  /// If set, it stands in `module`, and the project is what it tests, with every table in memory.
  const ast::Test* test = nullptr;
};

/// Once all its nodes are there, sorts and simplifies them.
void complete_plan(Plan& plan, Diagnostics& diagnostics);

/// For a plan that runs on, and so gets only the rows of a table that change.
void refuse_ranked_tables(const Plan& plan, Diagnostics& diagnostics);

/// Gives nothing if `diagnostics` has errors.
std::optional<Plan> plan_project(const PlanRequest& request, FileSystem& files,
                                 const ConstantEvaluator& evaluator, Diagnostics& diagnostics);

}  // namespace weir::plan

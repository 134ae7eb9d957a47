// The planner's entry point, which turns a project's SQL into a Plan.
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
  /// The `text` of each binding is a URI.
  std::vector<NamedText> bindings = {};
  std::vector<std::string> module_path = {};
  Registry registry = {};
  /// The stores that STORE may name, besides `memory`.
  std::vector<std::string> stores = {};
  /// Returns the schema of another project's stream, for an input that captures its columns. Throws if the
  /// schema is not known.
  std::function<Schema(const StreamUri&, const Location&)> schema_in_other_project = {};
  /// A test in `module`, or null. If it is set, the module under test is planned, with every table in memory.
  const ast::Test* test = nullptr;
  /// Whether the code is from a journal of release 0.3.0, in which every GROUP BY with no window and every
  /// OVER gave running results.
  bool is_of_release_0_3 = false;
};

/// Runs the passes that sort, simplify and check a plan, once all its nodes have been added.
/// `find_waits` is the call of `find_completions`.
void complete_plan(Plan& plan, Diagnostics& diagnostics, const std::function<void()>& find_waits);

/// Reports ORDER BY or LIMIT over a table. A plan that keeps running sees only the rows that change, and so
/// cannot sort them all.
void refuse_top_n_of_tables(const Plan& plan, Diagnostics& diagnostics);

/// Returns nullopt if `diagnostics` has errors.
std::optional<Plan> plan_project(const PlanRequest& request, FileSystem& files,
                                 const ConstantEvaluator& evaluator, Diagnostics& diagnostics);

}  // namespace weir::plan

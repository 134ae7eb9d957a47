// Handles the statements that only declare names: schemas, functions, interfaces and imports. These are what
// IMPORT takes from a file.
#pragma once

#include "plan/module_scope.hpp"
#include "plan/modules/module_files.hpp"

namespace weir::plan {

class Declarations {
 public:
  Declarations(ModuleFiles& files, const ConstantEvaluator& evaluator, Diagnostics& diagnostics)
      : files_(files), evaluator_(evaluator), diagnostics_(diagnostics) {}

  /// Does nothing for a statement that is not such a declaration. Throws a diagnostic or AlreadyReported.
  void declare(const ast::Statement& statement, const ModuleFile& file, ModuleScope& scope);
  /// Adds to `scope` what the file declares and what it imports, but not its parameters.
  void import_all(const ModuleFile& file, ModuleScope& scope);

 private:
  Interface interface_of(const ast::CreateInterface& statement, const ModuleScope& scope) const;
  void import(const ast::Import& statement, const ModuleFile& importer, ModuleScope& scope);
  void read(const ModuleFile& file, ModuleScope& scope);
  void declare_default(const ast::CreateParameter& parameter, ModuleScope& scope) const;

  ModuleFiles& files_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& diagnostics_;
  /// The scope of each imported file, so that the file is read only once.
  std::map<const ModuleFile*, ModuleScope> imported_;
  /// The chain of files whose IMPORT is being processed, for detecting cycles.
  std::vector<const ModuleFile*> importing_;
};

/// Poisons the names that a failed statement would have declared, so that their uses report no further
/// errors.
void poison_names_of(const ast::Statement& statement, ModuleScope& scope);
void poison_connection(const ast::Binding& binding, ModuleScope& scope);

/// Runs `work`, and returns whether it succeeded. Its diagnostic, if any, is added to `diagnostics`.
template <class Work>
bool attempt(Diagnostics& diagnostics, const Work& work) {
  try {
    work();
    return true;
  } catch (const DiagnosticError& error) {
    diagnostics.add(error);
    return false;
  } catch (const AlreadyReported&) {
    return false;
  }
}

}  // namespace weir::plan

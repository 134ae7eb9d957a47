// The statements that only declare, and so are all that IMPORT reads of a file.
#pragma once

#include "plan/module_scope.hpp"
#include "plan/modules/module_files.hpp"

namespace weir::plan {

class Declarations {
 public:
  Declarations(ModuleFiles& files, const ConstantEvaluator& evaluator, Diagnostics& diagnostics)
      : files_(files), evaluator_(evaluator), diagnostics_(diagnostics) {}

  /// Does nothing for a statement of any other kind. Throws a diagnostic or AlreadyReported.
  void declare(const ast::Statement& statement, const ModuleFile& file, ModuleScope& scope);
  /// Gives the scope what the file declares and what it imports, but not its parameters.
  void share(const ModuleFile& file, ModuleScope& scope);

 private:
  Interface interface_of(const ast::CreateInterface& statement, const ModuleScope& scope) const;
  void import(const ast::Import& statement, const ModuleFile& importer, ModuleScope& scope);
  void read(const ModuleFile& file, ModuleScope& scope);
  void declare_default(const ast::CreateParameter& parameter, ModuleScope& scope) const;

  ModuleFiles& files_;
  const ConstantEvaluator& evaluator_;
  Diagnostics& diagnostics_;
  /// Each imported file is read once.
  std::map<const ModuleFile*, ModuleScope> imported_;
  /// The files whose IMPORT is being followed.
  std::vector<const ModuleFile*> importing_;
};

/// After a statement has failed, keeps the uses of what it would have declared from failing too.
void doubt_names_of(const ast::Statement& statement, ModuleScope& scope);
void doubt_connection(const ast::Binding& binding, ModuleScope& scope);

/// Gives whether the work succeeded. Its diagnostic, if any, goes to `diagnostics`.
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

// Resolves the syntax of types and schemas into Types and Schemas.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/module_scope.hpp"
#include "schema/merging.hpp"

namespace weir::plan {

class SchemaResolver {
 public:
  SchemaResolver(const ModuleScope& scope, const ConstantEvaluator& evaluator)
      : scope_(scope), evaluator_(evaluator) {}

  Type type_of(const ast::TypeForm& form) const;
  /// A capture field in the result has no columns yet. `owner` is the name that is being declared.
  Schema schema_of(const ast::SchemaForm& form, const ast::Name& owner, Diagnostics& warnings) const;
  NamedSchema named_schema(const ast::CreateSchema& statement, Diagnostics& warnings) const;

 private:
  Schema fields_of(const std::vector<ast::Field>& fields) const;
  Schema rejects_of(const NamedSchema& input, const std::vector<ast::Field>& wanted,
                    Diagnostics& warnings) const;

  const ModuleScope& scope_;
  const ConstantEvaluator& evaluator_;
};

/// Returns the callback with which a FieldMerger widens constants.
FieldMerger::Widen widening_by(const ConstantEvaluator& evaluator);

}  // namespace weir::plan

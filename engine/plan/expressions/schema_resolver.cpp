#include "plan/expressions/schema_resolver.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "schema/rejection.hpp"
#include "syntax/type_parser.hpp"

namespace weir::plan {
namespace {

using Shape = ast::TypeForm::Shape;

Type tuple_of(Schema members, const Location& where) {
  for (const Field& member : members) {
    if (!member.type.is_capture()) continue;
    fail_at(where, fmt::format("a tuple cannot hold the capture field '{}', {}", member.name,
                               type_and_location(member)));
  }
  return Type::tuple(std::move(members));
}

void check_one_capture(const Schema& schema, const ast::Name& owner) {
  const Field* first = nullptr;
  for (const Field& field : schema) {
    if (!field.type.is_capture()) continue;
    if (first != nullptr) {
      fail_at(owner.where,
              fmt::format("{} has two capture fields: '{}', {}, and '{}', {}", owner.text, first->name,
                          type_and_location(*first), field.name, type_and_location(field)),
              "a schema has at most one");
    }
    first = &field;
  }
}

}  // namespace

Type SchemaResolver::type_of(const ast::TypeForm& form) const {
  Type type = form.plain;
  if (form.shape == Shape::Capture) type = Type::capture(form.name);
  if (form.shape == Shape::Tuple) type = tuple_of(fields_of(*form.members), form.where);
  if ((lower_case(form.name) == "date" || lower_case(form.name) == "time") && form.shape == Shape::Schema &&
      !scope_.schemas().contains(form.name)) {
    fail_at(form.where, fmt::format("unknown type '{}'", form.name),
            "a day is a timestamp, as t::date gives, and a time of day is an interval, as t::time gives");
  }
  if (form.shape == Shape::Schema)
    type = tuple_of(scope_.schema({form.name, form.where}, "type", syntax::type_names()).fields, form.where);
  for (std::size_t level = 0; level < form.list_levels && type.depth() <= kMaxTypeDepth; ++level)
    type = Type::list(type);
  check_size(type, form.where);
  return type;
}

Schema SchemaResolver::fields_of(const std::vector<ast::Field>& fields) const {
  Schema schema;
  for (const ast::Field& declared : fields) {
    const ast::Name& name = declared.name;
    if (schema.size() == kMaxColumns) {
      fail_at(name.where,
              fmt::format("this schema is too wide: the limit is {}", counted(kMaxColumns, "column")));
    }
    if (declared.computed) {
      fail_at(name.where, fmt::format("'{}' cannot be computed here", name.text),
              "only the columns that CREATE INPUT STREAM itself lists can be; elsewhere, use a SELECT");
    }
    Field field{.name = name.text,
                .type = type_of(declared.type),
                .not_null = declared.not_null || declared.is_key,
                .is_key = declared.is_key,
                .comment = declared.comment,
                .time_pattern = declared.time_pattern,
                .where = name.where};
    if (const auto earlier = find_field(schema, name.text)) {
      fail_at(name.where, fmt::format("there is already a column called '{}'", name.text),
              fmt::format("it is {}, and this one is {}", type_and_location(schema[*earlier]),
                          type_and_location(field)));
    }
    if (declared.default_value) {
      field.default_value =
          ExpressionBinder(scope_, evaluator_)
              .constant(*declared.default_value, field.type, fmt::format("the DEFAULT of '{}'", name.text));
    }
    if (!declared.remark.empty())
      field.lineage = std::make_shared<const Lineage>(Lineage{{}, {declared.remark}});
    schema.push_back(std::move(field));
  }
  return schema;
}

Schema SchemaResolver::schema_of(const ast::SchemaForm& form, const ast::Name& owner,
                                 Diagnostics& warnings) const {
  if (form.same_as) return scope_.schema(*form.same_as).fields;
  FieldMerger merger(widening_by(evaluator_), warnings);
  for (const ast::Name& parent : form.parents) {
    merger.add_parent(parent.text, scope_.schema(parent).fields, parent.where);
    check_size(merger.fields(), parent.where);
  }
  for (const Field& field : fields_of(form.fields)) merger.add_own(owner.text, field);
  check_size(merger.fields(), owner.where);
  check_one_capture(merger.fields(), owner);
  return merger.fields();
}

NamedSchema SchemaResolver::named_schema(const ast::CreateSchema& statement, Diagnostics& warnings) const {
  NamedSchema named{statement.name, schema_of(statement.schema, statement.name, warnings)};
  if (statement.schema.same_as) named.rejects = scope_.schema(*statement.schema.same_as).rejects;
  if (!statement.rejects.empty()) named.rejects = rejects_of(named, statement.rejects, warnings);
  return named;
}

Schema SchemaResolver::rejects_of(const NamedSchema& input, const std::vector<ast::Field>& wanted,
                                  Diagnostics& warnings) const {
  const Schema all = reject_schema(input.fields);
  Schema chosen;
  for (const Field& field : fields_of(wanted)) {
    const auto found = find_field(all, field.name);
    chosen.push_back(found ? all[*found] : unconstrained(field));
    if (!found) {
      warnings.warning(field.where,
                       fmt::format("the rejects of {} have no column '{}', so it is always NULL",
                                   input.name.text, field.name),
                       suggestion(field.name, field_names(all)));
    } else if (chosen.back().type != field.type) {
      warnings.warning(field.where, fmt::format("column '{}' of the rejects of {} is {}, and not {}",
                                                field.name, input.name.text, type_and_location(chosen.back()),
                                                type_and_location(field)));
    }
  }
  return chosen;
}

FieldMerger::Widen widening_by(const ConstantEvaluator& evaluator) {
  return [&evaluator](const Value& value, const Type& from, const Type& to) {
    const Expr wider = widened(literal({}, from, value), to);
    return wider->kind == Expression::Kind::Literal ? wider->value : evaluator(wider);
  };
}

}  // namespace weir::plan

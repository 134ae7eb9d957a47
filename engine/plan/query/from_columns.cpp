#include "plan/query/from_columns.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/wall_times.hpp"

namespace weir::plan {

// A qualifier may be a suffix of the name: `Mean` matches `fast.Mean`.
bool FromColumns::Source::answers_to(const std::vector<std::string>& qualifier) const {
  return qualifier.size() <= name.size() && std::equal(qualifier.rbegin(), qualifier.rend(), name.rbegin());
}

Expr FromColumns::Source::column(std::size_t index, const Location& where) const {
  Expression column = *values[index];
  column.where = where;
  return make(std::move(column));
}

void FromColumns::add(const ast::Source& source, const Schema& schema, Expression::Kind side) {
  add(source, schema, columns_of(schema, source.where, side));
}

void FromColumns::add(const ast::Source& source, const Schema& schema, std::vector<Expr> values) {
  const ast::Source* named = &source;
  while (!named->alias && std::holds_alternative<ast::Delay>(named->rows))
    named = std::get<ast::Delay>(named->rows).rows.get();
  Source added{{}, schema, std::move(values)};
  if (named->alias) {
    added.name = {named->alias->text};
  } else if (const auto* path = std::get_if<ast::Path>(&named->rows)) {
    added.name = path->parts;
  }
  if (!added.name.empty() && std::ranges::find(sources_, added.name, &Source::name) != sources_.end()) {
    fail_at(source.where, fmt::format("'{}' stands twice in FROM", joined(added.name, ".")),
            "give each side an alias of its own");
  }
  sources_.push_back(std::move(added));
}

void FromColumns::add_answer(const ast::Query& subquery, Expr answer) {
  const std::string name = excerpt(answer->where.text());
  sources_.push_back({{}, {{name, Type::Bool}}, {std::move(answer)}, {name}, &subquery});
}

Expr FromColumns::answer_to(const ast::Query& subquery) const {
  const auto newest_first = std::views::reverse(sources_);
  const auto found = std::ranges::find(newest_first, &subquery, &Source::subquery);
  return found == newest_first.end() ? nullptr : found->values.front();
}

std::vector<NamedExpr> FromColumns::collapse(const Location& where) {
  std::vector<NamedExpr> columns;
  for (Source& source : sources_) {
    for (std::size_t i = 0; i < source.schema.size(); ++i) {
      const Expr value = source.column(i, where);
      source.values[i] = supplied(where, Expression::Kind::Input, columns.size(),
                                  filled_with({value}, {.name = "",
                                                        .type = value->type,
                                                        .not_null = !value->may_be_null,
                                                        .where = value->declared_at}));
      columns.push_back({source.schema[i].name, value});
    }
  }
  return columns;
}

std::vector<const FromColumns::Source*> FromColumns::sources_called(
    const std::vector<std::string>& qualifier) const {
  std::vector<const Source*> called;
  for (const Source& source : sources_) {
    if (source.answers_to(qualifier)) called.push_back(&source);
  }
  return called;
}

void FromColumns::fail_unknown_source(const std::vector<std::string>& qualifier,
                                      const Location& where) const {
  std::vector<std::string> candidates;
  for (const Source& source : sources_) {
    if (!source.name.empty()) candidates.push_back(joined(source.name, "."));
    for (const Field& field : source.schema) {
      if (field.type == Type::Tuple) candidates.push_back(field.name);
    }
  }
  const std::string name = joined(qualifier, ".");
  fail_at(where, fmt::format("nothing in FROM is called '{}'", name), suggestion(name, candidates));
}

Expr FromColumns::column_in(const std::vector<const Source*>& sources, const std::string& name,
                            bool is_qualified, const Location& where) {
  Expr found;
  for (const Source* source : sources) {
    for (std::size_t i = 0; i < source->schema.size(); ++i) {
      if (source->schema[i].name != name || (!is_qualified && source->hidden.contains(name))) continue;
      if (found) {
        fail_at(where, fmt::format("there is more than one column '{}' in FROM", name),
                sources.size() > 1 && !source->name.empty()
                    ? fmt::format("say which, as in {}.{}", joined(source->name, "."), name)
                    : "rename one of them with AS");
      }
      found = source->column(i, where);
    }
  }
  return found;
}

// In `a.b.c`, the longest possible prefix is taken as the name of a source.
Expr FromColumns::find(const ast::Expression& column) const {
  std::optional<std::string> fault;
  std::string hint;
  std::string name = column.name;
  for (std::vector<std::string> qualifier = column.qualifier;; qualifier.pop_back()) {
    const std::vector<const Source*> sources = sources_called(qualifier);
    Location where = column.where;
    // Narrow the location, so that a message about the tuple quotes only its name.
    if (qualifier.empty() && where.text().starts_with(name))
      where.length = static_cast<std::uint32_t>(name.size());
    if (const Expr found = column_in(sources, name, !qualifier.empty(), where))
      return follow_path(found, column, qualifier.size() + 1);
    if (qualifier.empty()) break;
    if (!sources.empty() && !fault) {
      fault = fmt::format("'{}' has no column '{}'", joined(qualifier, "."), name);
      hint = suggestion(name, field_names(sources.front()->schema));
    }
    name = qualifier.back();
  }
  if (fault) fail_at(column.where, *fault, hint);
  return nullptr;
}

std::vector<std::pair<const FromColumns::Source*, NamedExpr>> FromColumns::starred(
    const ast::Star& star) const {
  std::vector<std::pair<const Source*, NamedExpr>> columns;
  std::vector<const Source*> sources = sources_called(star.qualifier);
  // `UNNEST(legs) AS leg` names both the source and its one column.
  std::erase_if(sources, [&](const Source* source) {
    return source->schema.size() == 1 && star.qualifier == field_names(source->schema) &&
           source->schema[0].type == Type::Tuple;
  });
  for (const Source* source : sources) {
    for (std::size_t i = 0; i < source->schema.size(); ++i) {
      const std::string& name = source->schema[i].name;
      if (!star.qualifier.empty() || !source->hidden.contains(name))
        columns.push_back({source, {name, source->column(i, star.where)}});
    }
  }
  if (!sources.empty()) return columns;
  const Expr tuple = find({.kind = ast::Expression::Kind::Column,
                           .where = star.where,
                           .name = star.qualifier.back(),
                           .qualifier = {star.qualifier.begin(), star.qualifier.end() - 1}});
  if (!tuple) fail_unknown_source(star.qualifier, star.where);
  check_is_tuple(tuple, star.where);
  for (const Field& member : tuple->type.members())
    columns.push_back({nullptr, {member.name, member_at(tuple, columns.size(), star.where)}});
  return columns;
}

std::vector<NamedExpr> FromColumns::expand(const ast::Star& star) const {
  std::vector<NamedExpr> columns;
  std::vector<bool> is_used(star.excluded.size());
  for (auto& [source, column] : starred(star)) {
    bool is_excluded = false;
    for (std::size_t j = 0; j < star.excluded.size(); ++j) {
      const std::vector<std::string>& parts = star.excluded[j].parts;
      if (parts.back() != column.name) continue;
      if (parts.size() > 1 && (source == nullptr || !source->answers_to({parts.begin(), parts.end() - 1})))
        continue;
      is_excluded = true;
      is_used[j] = true;
    }
    if (!is_excluded) columns.push_back(std::move(column));
  }
  for (std::size_t j = 0; j < star.excluded.size(); ++j) {
    if (is_used[j]) continue;
    const ast::Path& unknown = star.excluded[j];
    fail_at(unknown.where, fmt::format("there is no column '{}' to exclude", joined(unknown.parts, ".")),
            suggestion(unknown.parts.back(), names()));
  }
  return columns;
}

std::vector<std::string> FromColumns::names() const {
  std::vector<std::string> all;
  for (const Source& source : sources_) {
    if (source.subquery == nullptr) std::ranges::copy(field_names(source.schema), std::back_inserter(all));
  }
  return all;
}

}  // namespace weir::plan

#include "plan/from_columns.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {

// `fast.Mean` also answers to `Mean`.
bool FromColumns::Source::answers_to(const std::vector<std::string>& qualifier) const {
  return qualifier.size() <= name.size() && std::equal(qualifier.rbegin(), qualifier.rend(), name.rbegin());
}

Expr FromColumns::Source::column(std::size_t index, const Location& where) const {
  return supplied(where, side, first_index + index, schema[index]);
}

void FromColumns::add(const ast::Source& source, const Schema& schema, Expression::Kind side,
                      bool is_nullable) {
  Source added{{}, schema, side};
  if (source.alias) {
    added.name = {source.alias->text};
  } else if (const auto* path = std::get_if<ast::Path>(&source.rows)) {
    added.name = path->parts;
  }
  if (!added.name.empty() && std::ranges::find(sources_, added.name, &Source::name) != sources_.end()) {
    fail_at(source.where, fmt::format("'{}' stands twice in FROM", joined(added.name, ".")),
            "give each side an alias of its own");
  }
  for (Field& field : added.schema) field.not_null = field.not_null && !is_nullable;
  sources_.push_back(std::move(added));
}

std::vector<NamedExpr> FromColumns::collapse(const Location& where) {
  std::vector<NamedExpr> columns = expand({where, {}});
  std::size_t index = 0;
  for (Source& source : sources_) {
    source.side = Expression::Kind::Input;
    source.first_index = index;
    index += source.schema.size();
  }
  return columns;
}

std::vector<const FromColumns::Source*> FromColumns::sources_called(const std::vector<std::string>& qualifier,
                                                                    const Location& where) const {
  std::vector<const Source*> called;
  std::vector<std::string> names;
  for (const Source& source : sources_) {
    if (source.answers_to(qualifier)) called.push_back(&source);
    if (!source.name.empty()) names.push_back(joined(source.name, "."));
  }
  if (!called.empty()) return called;
  const std::string name = joined(qualifier, ".");
  fail_at(where, fmt::format("nothing in FROM is called '{}'", name), suggestion(name, names));
}

Expr FromColumns::find(const ast::Expression& column) const {
  const std::vector<const Source*> sources = sources_called(column.qualifier, column.where);
  Expr found;
  for (const Source* source : sources) {
    for (std::size_t i = 0; i < source->schema.size(); ++i) {
      if (source->schema[i].name != column.name) continue;
      if (found) {
        fail_at(column.where, fmt::format("there is more than one column '{}' in FROM", column.name),
                sources.size() > 1 && !source->name.empty()
                    ? fmt::format("say which, as in {}.{}", joined(source->name, "."), column.name)
                    : "rename one of them with AS");
      }
      found = source->column(i, column.where);
    }
  }
  if (found || column.qualifier.empty()) return found;
  fail_at(column.where, fmt::format("'{}' has no column '{}'", joined(column.qualifier, "."), column.name),
          suggestion(column.name, field_names(sources.front()->schema)));
}

std::vector<NamedExpr> FromColumns::expand(const ast::Star& star) const {
  std::vector<NamedExpr> columns;
  std::vector<bool> is_used(star.excluded.size());
  for (const Source* source : sources_called(star.qualifier, star.where)) {
    for (std::size_t i = 0; i < source->schema.size(); ++i) {
      bool is_excluded = false;
      for (std::size_t j = 0; j < star.excluded.size(); ++j) {
        const std::vector<std::string>& parts = star.excluded[j].parts;
        if (parts.back() != source->schema[i].name || !source->answers_to({parts.begin(), parts.end() - 1}))
          continue;
        is_excluded = true;
        is_used[j] = true;
      }
      if (!is_excluded) columns.push_back({source->schema[i].name, source->column(i, star.where)});
    }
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
  for (const Source& source : sources_)
    std::ranges::copy(field_names(source.schema), std::back_inserter(all));
  return all;
}

}  // namespace weir::plan

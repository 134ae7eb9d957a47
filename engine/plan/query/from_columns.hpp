// Name resolution for the columns of a FROM clause.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/expression.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

/// An item of a select list.
struct NamedExpr {
  std::string name;
  Expr value;
};

/// The columns that a FROM clause brings into scope.
class FromColumns {
 public:
  /// Adds the columns of a source.
  void add(const ast::Source& source, const Schema& schema, Expression::Kind side);

  /// Adds a source whose columns are the given expressions, as those of a TableView are.
  void add(const ast::Source& source, const Schema& schema, std::vector<Expr> values);
  /// Makes these columns of the last source visible only when qualified with the source's name.
  void hide_in_last(const std::vector<std::string>& names) {
    sources_.back().hidden.insert(names.begin(), names.end());
  }

  /// Adds a hidden column with the answer to the IN or EXISTS that has this subquery.
  void add_answer(const ast::Query& subquery, Expr answer);
  /// Returns the latest such column, or null.
  Expr answer_to(const ast::Query& subquery) const;

  /// Returns all the columns, as the outputs of a node for the join so far. From then on, they resolve to the
  /// Input columns of that node's reader.
  std::vector<NamedExpr> collapse(const Location& where);

  /// Resolves a column's path, following it into tuples. Returns null if its first name is no source or
  /// column, and throws for any other mistake.
  Expr find(const ast::Expression& column) const;
  [[noreturn]] void fail_unknown_source(const std::vector<std::string>& qualifier,
                                        const Location& where) const;
  std::vector<NamedExpr> expand(const ast::Star& star) const;
  std::vector<std::string> names() const;

 private:
  struct Source {
    std::vector<std::string> name;
    Schema schema;
    std::vector<Expr> values;
    std::set<std::string> hidden = {};
    const ast::Query* subquery = nullptr;

    bool answers_to(const std::vector<std::string>& qualifier) const;
    Expr column(std::size_t index, const Location& where) const;
  };

  std::vector<const Source*> sources_called(const std::vector<std::string>& qualifier) const;
  static Expr column_in(const std::vector<const Source*>& sources, const std::string& name, bool is_qualified,
                        const Location& where);
  /// The columns of the sources that a star names, or the members of the tuple that it names.
  std::vector<std::pair<const Source*, NamedExpr>> starred(const ast::Star& star) const;

  std::vector<Source> sources_;
};

}  // namespace weir::plan

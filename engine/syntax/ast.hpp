// The syntax tree of a module. Names are not resolved, and nothing is typed but literals.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/source_file.hpp"
#include "schema/row_order.hpp"

namespace weir::ast {

struct Name {
  std::string text;
  Location where;
};

/// `a` or `a.b`.
struct Path {
  std::vector<std::string> parts;
  Location where;
};

struct Query;
struct TypeForm;
struct Window;

struct Expression {
  enum class Kind {
    Literal,
    Column,
    Parameter,
    /// `name` is the operator in lower case: "+", "and", "is null", "in", "between". Some operators occur
    /// only in a window: `100 ROWS` is "n rows", `100 OF size` is "n of", and `2 YEARS` is 2 times an "n
    /// months" whose `value` is 12. Some occur only in a pattern: "running" and "final" before a call, and
    /// "rows of" for `A.*`.
    Operator,
    /// `name` is in lower case. `count(*)` has no arguments.
    Call,
    /// `arguments` has each condition followed by its result, and then the ELSE result.
    Case,
    /// `CASE x WHEN ...`. `arguments` starts with x, and continues as for Case.
    CaseOf,
    Cast,
    TryCast,
    /// `qualifier` has the names of the members. They are empty strings for `(1, 2)`.
    Tuple,
    List,
    /// `tuple.member`, where `name` is the member's name.
    Member,
    /// `list[index]`
    Element,
    /// `list[first:last]`
    Slice,
  };

  Kind kind = Kind::Literal;
  Location where;
  std::string name = {};
  std::vector<Expression> arguments = {};
  /// For a Column, the parts of its dotted path before `name`. The path may lead into a tuple.
  std::vector<std::string> qualifier = {};
  /// The type and value of a Literal. If it is a number with a point, `name` keeps its text.
  Type type = {};
  Value value = {};
  std::shared_ptr<const TypeForm> cast_to = {};
  /// For a Call, the direction of each key of its ORDER BY. `arguments` has the call's own arguments, then
  /// those keys, and then the FILTER condition.
  std::vector<SortOrder> order = {};
  bool has_filter = false;
  bool is_distinct = false;
  bool ignores_nulls = false;
  std::shared_ptr<const Window> over = {};
  /// The subquery of the operators "in query" and "exists".
  std::shared_ptr<const Query> query = {};
  int depth = 1;

  bool is_operator(std::string_view spelling) const { return kind == Kind::Operator && name == spelling; }
};

struct Window {
  enum class Extent { Unbounded, Rows, Range };

  /// ROWS or RANGE. By default, as in SQL, it is RANGE UNBOUNDED PRECEDING.
  struct Frame {
    bool is_by_rows = false;
    /// How far back the frame starts, or empty for UNBOUNDED PRECEDING.
    std::optional<Expression> start = {};
    /// How far back it ends, or empty for CURRENT ROW.
    std::optional<Expression> end = {};
    /// Whether it ends with UNBOUNDED FOLLOWING.
    bool is_whole = false;
  };

  Location where;
  /// The named window that this one builds on.
  std::optional<Name> base = {};
  std::vector<Expression> partition = {};
  std::vector<Expression> orders = {};
  std::vector<SortOrder> directions = {};
  std::optional<Frame> frame = {};
};

struct Star {
  Location where;
  std::vector<std::string> qualifier;
  std::vector<Path> excluded = {};
};

struct Output {
  Expression expression;
  std::optional<Name> alias;
};

struct Changes {
  Path table;
};

struct Source;
struct MatchRecognize;

struct Delay {
  std::shared_ptr<const Source> rows;
  Expression length;
};

struct Ticks {
  std::vector<Expression> arguments;
};

/// An item of a FROM clause.
struct Source {
  std::variant<Path, Changes, std::shared_ptr<const Query>, Delay, Ticks,
               std::shared_ptr<const MatchRecognize>>
      rows;
  std::optional<Name> alias;
  Location where;
};

/// A node of the PATTERN of a MATCH_RECOGNIZE.
struct Pattern {
  enum class Kind { Variable, Start, End, Sequence, Choice, Permutation, Exclusion, Repetition };

  Kind kind = Kind::Sequence;
  Location where = {};
  std::vector<Pattern> parts = {};
  std::string variable = {};
  /// The bounds of a Repetition. An empty `min` means 0, and an empty `max` means no limit.
  std::optional<Expression> min = {};
  std::optional<Expression> max = {};
  bool is_reluctant = false;
};

struct MatchRecognize {
  // The values of these two enums go into the fingerprints of saved state, so their order must not change.
  enum class Output { OneRow, AllRows, AllRowsButEmpty, AllRowsAndUnmatched };
  enum class Skip { PastLastRow, ToNextRow, ToFirst, ToLast };

  struct NamedExpression {
    Name name;
    Expression value;
  };
  struct Subset {
    Name name;
    std::vector<Name> members;
  };

  Source rows;
  std::vector<Expression> partition = {};
  std::optional<Expression> order = {};
  std::vector<NamedExpression> measures = {};
  Output output = Output::OneRow;
  Skip skip = Skip::PastLastRow;
  std::optional<Name> skip_target = {};
  Pattern pattern = {};
  std::optional<Expression> within = {};
  std::vector<Subset> subsets = {};
  std::vector<NamedExpression> definitions = {};
};

/// A join with neither a condition nor USING is a CROSS JOIN.
struct Join {
  Source right;
  bool is_as_of = false;
  bool keeps_unmatched = false;
  std::optional<Expression> condition = {};
  std::vector<Name> shared_columns = {};
  std::optional<Expression> within = {};
};

/// `, UNNEST(list) AS source(column)`
struct UnnestJoin {
  Expression list;
  Name source;
  Name column;
  bool keeps_unmatched = false;
};

struct NamedWindow {
  Name name;
  Window window;
};

/// ORDER BY, LIMIT and OFFSET.
struct OrderAndLimit {
  Location where;
  std::vector<Expression> keys = {};
  std::vector<SortOrder> order = {};
  std::optional<Expression> limit = {};
  std::optional<Expression> offset = {};
};

struct Select {
  Location where;
  bool is_distinct = false;
  std::vector<std::variant<Star, Output>> items;
  Source from;
  std::vector<std::variant<Join, UnnestJoin>> joins;
  std::optional<Expression> filter;
  std::vector<Expression> group_by;
  bool groups_by_all = false;
  std::optional<Expression> having;
  std::vector<NamedWindow> windows;
  std::optional<Expression> qualify;
  std::optional<OrderAndLimit> order_and_limit;
};

/// A query with several branches is their UNION ALL.
struct Query {
  struct Branch {
    std::variant<Select, std::shared_ptr<const Query>> rows;
    Location where;
    /// Whether the branch is joined to the earlier ones by UNION ALL BY NAME, rather than by position.
    bool by_name = false;
  };

  /// A common table expression: one named query of a WITH.
  struct Cte {
    Name name;
    std::vector<Name> columns;
    std::shared_ptr<const Query> query;
  };

  std::vector<Cte> with;
  std::vector<Branch> branches;
  std::optional<Expression> expire_after;
};

struct Field;

/// A type as it is written, before any schema's name in it is resolved.
struct TypeForm {
  enum class Shape { Plain, Schema, Tuple, Capture };

  Shape shape = Shape::Plain;
  Location where = {};
  Type plain = {};
  /// The name of the schema or of the capture type, for those two shapes.
  std::string name = {};
  std::shared_ptr<const std::vector<Field>> members = {};
  /// How many `[]` follow the type.
  std::size_t list_levels = 0;
};

struct Field {
  Name name;
  TypeForm type = {};
  bool is_key = false;
  bool not_null = false;
  std::optional<Expression> default_value = {};
  std::string comment = {};
  // Only a job script sets these two: a timestamp's PATTERN, and the LENGTH or PRECISION that the type
  // ignores.
  std::string time_pattern = {};
  std::string remark = {};
  /// The expression of a computed column. If the type is left out, `type` is that of NULL.
  std::optional<Expression> computed = {};
};

/// A schema as it is written: either another schema's name, or fields and parents.
struct SchemaForm {
  std::optional<Name> same_as = {};
  std::vector<Field> fields = {};
  std::vector<Name> parents = {};
};

struct CreateParameter {
  Name name;
  TypeForm type;
  std::optional<Expression> default_value;
};

struct CreateSchema {
  Name name;
  SchemaForm schema;
  /// The columns of a job script's REJECT connector.
  std::vector<Field> rejects = {};
};

struct CreateFunction {
  Name name;
  std::vector<Name> parameters;
  Expression body;
};

enum class StreamRole { Input, Output, Local };

struct CreateStream {
  StreamRole role = StreamRole::Local;
  Name name;
  std::optional<SchemaForm> schema = {};
  std::optional<Path> time_column = {};
  std::optional<Query> query = {};
};

struct CreateInterface {
  Name name;
  std::vector<CreateStream> streams;
};

struct Implements {
  std::vector<Name> interfaces;
};

struct Import {
  Name file;
};

struct CreateTable {
  Name name;
  bool is_input = false;
  SchemaForm schema = {};
  std::vector<Name> primary_key = {};
  std::optional<Name> store = {};
};

struct Assignment {
  Name column;
  Expression value;
};

struct OnConflict {
  enum class Action { Fail, Ignore, Update };

  Action action = Action::Fail;
  std::vector<Name> target = {};
  /// If this is empty, as for INSERT OR REPLACE, the inserted columns take their new values.
  std::vector<Assignment> assignments = {};
  std::optional<Expression> filter = {};
};

struct Insert {
  /// The target, whose `rows` is always a Path.
  Source target = {};
  std::vector<Name> columns = {};
  bool by_name = false;
  Query query = {};
  OnConflict on_conflict = {};
};

/// An UPDATE, or a DELETE if it has no assignments.
struct Update {
  /// The target, whose `rows` is always a Path.
  Source target;
  std::vector<Assignment> assignments = {};
  Source from = {};
  std::optional<Expression> filter = {};
};

struct Uri {
  std::string text;
  Location where;
};

/// `port = connection` in a LOAD MODULE: binds one of the module's inputs or outputs.
struct Binding {
  Name port;
  std::variant<Path, Uri> connection;
};

struct Argument {
  Name name;
  Expression value;
};

struct LoadModule {
  Name file;
  Name instance = {};
  std::vector<Binding> inputs = {};
  std::vector<Binding> outputs = {};
  std::vector<Argument> parameters = {};
};

struct TestRow {
  Location where;
  std::vector<Expression> values;
};

struct TestStep {
  enum class Action { Send, Expect, AdvanceTo, AdvanceBy, Finish };

  Location where;
  Action action;
  Path stream = {};
  /// The columns that the rows have. If this is empty, they have all columns.
  std::vector<Path> columns = {};
  std::vector<TestRow> rows = {};
  std::optional<Expression> time = {};
};

struct Test {
  Name name;
  /// The file of the module under test. If this is empty, it is the file that contains the test.
  std::optional<Name> module = {};
  std::vector<Argument> parameters = {};
  std::vector<TestStep> steps = {};
};

/// Replaces a statement with a syntax error. The statement may have declared any of its `words`, so the
/// planner does not report those as unknown names.
struct InvalidStatement {
  std::vector<std::string> words;
};

struct Statement {
  Location where;
  std::variant<InvalidStatement, CreateParameter, CreateSchema, CreateFunction, CreateInterface, Implements,
               Import, CreateStream, CreateTable, Insert, Update, LoadModule, Test>
      body;
};

using Module = std::vector<Statement>;

}  // namespace weir::ast

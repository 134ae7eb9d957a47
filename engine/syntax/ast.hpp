// The syntax tree of a module. Names are not resolved, and nothing is typed but literals and casts.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/source_file.hpp"
#include "schema/type.hpp"
#include "schema/value.hpp"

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

struct Window;

struct Expression {
  enum class Kind {
    Literal,
    Column,
    Parameter,
    /// `name` is its spelling in lower case: "+", "and", "is null", "in", "between".
    Operator,
    /// `name` is in lower case. `count(*)` has no arguments.
    Call,
    /// Conditions and results in turn, then the ELSE.
    Case,
    /// The same after the value that the conditions are compared with.
    CaseOf,
    Cast,
    TryCast,
  };

  Kind kind = Kind::Literal;
  Location where;
  std::string name = {};
  std::vector<Expression> arguments = {};
  /// Of a Column.
  std::vector<std::string> qualifier = {};
  /// Of a Literal or a cast.
  Type type = {};
  Value value = {};
  std::shared_ptr<const Window> over = {};
  int depth = 1;
};

struct Window {
  enum class Extent { Unbounded, Rows, Range };

  Location where;
  /// The named window that it builds on.
  std::optional<Name> base = {};
  std::vector<Expression> partition = {};
  std::optional<Expression> order = {};
  std::optional<Extent> extent = {};
  /// How far Rows or Range reach back.
  std::optional<Expression> preceding = {};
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

struct Query;

/// A stream or a subquery in FROM.
struct Source {
  std::variant<Path, std::shared_ptr<const Query>> rows;
  std::optional<Name> alias;
  Location where;
};

struct AsOfJoin {
  Source right;
  bool keeps_unmatched = false;
  Expression condition;
};

struct NamedWindow {
  Name name;
  Window window;
};

struct Select {
  Location where;
  std::vector<std::variant<Star, Output>> items;
  Source from;
  std::vector<AsOfJoin> joins;
  std::optional<Expression> filter;
  std::vector<Expression> group_by;
  std::optional<Expression> having;
  std::vector<NamedWindow> windows;
  std::optional<Expression> qualify;
};

/// Several branches are a UNION ALL.
struct Query {
  std::vector<Select> branches;
};

struct Field {
  Name name;
  Type type;
  bool not_null = false;
  std::optional<Expression> default_value = {};
};

/// A schema's name, or its fields.
using SchemaForm = std::variant<Name, std::vector<Field>>;

struct CreateParameter {
  Name name;
  Type type;
  std::optional<Expression> default_value;
};

struct CreateSchema {
  Name name;
  SchemaForm schema;
};

enum class StreamRole { Input, Output, Local };

struct CreateStream {
  StreamRole role = StreamRole::Local;
  Name name;
  std::optional<SchemaForm> schema = {};
  std::optional<Name> time_column = {};
  std::optional<Query> query = {};
};

struct Insert {
  Path stream;
  std::vector<Name> columns = {};
  bool by_name = false;
  Query query = {};
};

struct Uri {
  std::string text;
  Location where;
};

struct Binding {
  Name formal;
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

/// Stands for a statement with a syntax error, which may have declared any of its words.
struct Unreadable {
  std::vector<std::string> words;
};

struct Statement {
  Location where;
  std::variant<Unreadable, CreateParameter, CreateSchema, CreateStream, Insert, LoadModule> body;
};

using Module = std::vector<Statement>;

}  // namespace weir::ast

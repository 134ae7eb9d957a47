// A project as one typed graph, with its modules gone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "functions/scalar/periods.hpp"
#include "plan/aggregate.hpp"
#include "plan/node_match.hpp"
#include "plan/row_pattern.hpp"
#include "plan/stream_uri.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using NodeId = std::size_t;
using StreamId = std::size_t;
using InputId = std::size_t;
using TableId = std::size_t;

/// A node's rows as a reader sees them: part i of `schema` is the node's part `picks[i]`, or kGrouping.
struct Edge {
  NodeId from = 0;
  Schema schema;
  std::vector<std::size_t> picks;
};

/// Rows from outside the project: those of an input, its rejected ones, or the project's errors.
struct ExternalInput {
  enum class Of { Rows, Rejects, Errors };

  Of of;
  /// Whether a statement reads these rows.
  bool is_queried = false;
};

/// The rows of all its writers. Readers of a stream with one writer go straight to the writer.
struct Union {};

/// Passes on, as rejects, the rows that break a constraint of a loaded module's input.
struct ConstraintGuard {
  std::string stream;
  Schema required;
  bool is_queried = false;
};

/// Only the node's condition and outputs.
struct Select {};

struct GroupWindow {
  /// The last is a TUMBLE by rows or by volume.
  enum class Kind { Tumble, Hop, Session, Count };

  Kind kind;
  Location where;
  /// The windows of a Tumble, or the steps of a Hop.
  Cadence cadence = {};
  /// The size of a Hop, or the gap of a Session.
  Nanos length = 0;
  /// Of a Count, in terms of the group's results.
  Expr is_full = {};

  /// Whether all groups close together.
  bool is_shared() const { return kind == Kind::Tumble || kind == Kind::Hop; }
};

struct Group {
  Expr filter;
  std::vector<Expr> keys;
  std::vector<Aggregate> aggregates;
  /// With none, each row updates its group and emits it.
  std::optional<GroupWindow> window;
};

/// Sorts the rows that come together, which are those of one window, and gives some of them.
struct TopN {
  Location where;
  /// Of the last columns of its input.
  std::vector<SortOrder> order;
  std::optional<std::int64_t> limit = {};
  std::int64_t offset = 0;
  /// Its rows are then those of a table, which only a query that is run once gets all together.
  bool is_of_table = false;
};

struct Frame {
  ast::Window::Extent extent;
  /// In rows or nanoseconds.
  std::int64_t preceding = 0;
  std::vector<Expr> keys;
  std::vector<Aggregate> aggregates;
  /// What ORDER BY named, which must follow the rows' time.
  std::vector<Expr> orders;
  Location where;
};

/// Results are numbered through all the frames, in order.
struct Over {
  Expr filter;
  std::vector<Frame> frames;
};

/// Input 0 is the left side and input 1 the right.
struct StreamJoin {
  std::vector<Expr> left_keys = {};
  std::vector<Expr> right_keys = {};
  bool keeps_unmatched = false;
  std::optional<Nanos> within = {};
  Location within_at = {};
};

struct AsOfJoin : StreamJoin {
  /// The two sides of `left.time > right.time` or of `>=`, or nothing.
  std::vector<Expr> times = {};
  bool is_strict = false;

  bool waits() const { return !times.empty() && !is_strict; }
  std::optional<Nanos> lifetime_of_keys(const std::optional<Nanos>& expiry) const {
    return within && expiry ? std::min(within, expiry) : within ? within : expiry;
  }
};

struct IntervalJoin : StreamJoin {
  /// What is left of its ON, if anything.
  Expr rest = {};
};

/// Gives the rows that the DelayIntake of the same `id` took. No edge joins the two, so cycles may pass here.
struct Delay {
  std::size_t id;
  Nanos length;
  Location where;
};
struct DelayIntake {
  std::size_t id;
};

struct Ticks {
  Cadence cadence;
  Location where;
};

/// A row for each position in the longest of its lists. Result i is the element of list i there.
struct Unnest {
  std::vector<Expr> lists = {};
  /// Whether a row with no elements gives one row.
  bool keeps_unmatched = false;
};

/// How the rows of a table that meet a condition are found, for one Input row.
struct TableLookup {
  TableId table = 0;
  /// What the Input row must meet by itself, if anything.
  Expr precondition = {};
  /// With none, it is the table's key.
  std::optional<std::size_t> index = {};
  /// What is sought there. With nothing, every row is read.
  std::vector<Expr> values = {};
  /// What is left of the condition, if anything.
  Expr rest = {};
};

// In these three, RightInput is the stored row.

struct TableJoin {
  TableLookup lookup;
  bool keeps_unmatched = false;
  /// The nodes that run after each row, so that it reaches the writes to this table before the next is
  /// joined.
  std::vector<NodeId> way_to_writes = {};
  /// The joins among them that read the same stream, and take each row when this one does.
  std::vector<NodeId> joins_in_step = {};
};

/// The node's outputs are the row to insert.
struct TableInsert {
  TableId table;
  ast::OnConflict::Action on_conflict;
  /// For DO UPDATE, in which Input is that row.
  std::vector<Expr> changed_row = {};
  Expr change_condition = {};
};

/// With no changed row, it deletes.
struct TableUpdate {
  TableLookup lookup;
  std::vector<Expr> changed_row;
};

// These four take no rows through their edges, which only put them after the table's writers.

/// Its inputs are those writers. At the end of input it gives the table's rows.
struct TableContents {
  TableId table;
};
struct TableChanges {
  TableId table;
};
/// A SELECT with no aggregates, which gives each row that was written.
struct TableRows {
  TableId table;
};
struct TableGroups {
  TableId table;
  Group group;
};

/// The C++ of a native module. It has an edge for each input, and gives its rows through NativeOutputs.
struct NativeInstance {
  struct Input {
    std::string name;
    bool is_read_by_sql;
  };
  struct Output {
    std::string name;
    Schema schema;
  };

  std::shared_ptr<const detail::NativeModule> module;
  /// Each is a literal.
  std::map<std::string, Expr> parameters = {};
  std::vector<Input> inputs = {};
  std::vector<Output> outputs = {};
};

/// Its one edge carries no rows, and only puts it after its instance.
struct NativeOutput {
  std::size_t index;
};

struct Node {
  using Operation =
      std::variant<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin,
                   Delay, DelayIntake, Ticks, RowPattern, Unnest, TableJoin, TableInsert, TableUpdate,
                   TableContents, TableChanges, TableRows, TableGroups, NativeInstance, NativeOutput>;

  Operation operation;
  std::vector<Edge> inputs = {};
  Schema schema = {};

  /// WHERE, HAVING or QUALIFY, if any, and then an expression for each column of the schema.
  Expr condition = {};
  std::vector<Expr> outputs = {};

  /// The path of the stream that its statement writes, and the statement's place.
  std::string target = {};
  Location statement = {};
  /// Nodes of one statement share a step. Steps are numbered in the order written.
  std::size_t step = 0;
  /// From EXPIRE AFTER.
  std::optional<Nanos> expiry = {};
  Location expiry_at = {};
  /// Whether a length, count or time zone of its statement was computed from one of `Plan::given_values`.
  bool has_given_constant = false;

  /// Calls the handler for this node's kind. A pass that depends on the kind must use this, and not `as` or
  /// `is`, which are for finding nodes of some particular kinds.
  template <class... Handlers>
  auto match(Handlers... handlers) const {
    static_assert(kIsExhaustive<Operation, Handlers...>, "name every kind of node, with no catch-all");
    return std::visit(Overloaded{std::move(handlers)...}, operation);
  }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(operation) || ...);
  }

  /// Whether its operator has state that is saved in checkpoints and carried through deploys.
  bool keeps_state() const;
  /// Whether it watches a table, and takes no rows through its edges.
  bool follows_table() const;
};

struct Stream {
  enum class Role { Input, Output, Local, Faults, Table, Changes };

  /// Within the project: `Bars`, `fast/Mean`, `Trades.REJECT`, `ERRORS`.
  std::string path;
  Role role;
  /// A Confluence.
  NodeId node;
  bool is_top_level;
  /// Whether it only shows, flat, a stream that has a capture inside its module.
  bool is_view = false;
  /// The streams and tables that its statements read as they are written, kept to be shown.
  std::vector<StreamId> sources = {};
};

/// A stream as one module reads and writes it, which is not its node if the module sees a capture in it.
struct StreamView {
  StreamId id;
  /// A Confluence.
  NodeId rows;
};

/// A stream that takes rows from outside the project.
struct Input {
  StreamId stream;
  NodeId rows;
  NodeId rejects;
  /// A part of its rows.
  std::optional<std::size_t> time_column;
};

constexpr std::string_view kMemoryStore = "memory";

struct Table {
  /// A path, like a stream's.
  std::string name;
  ast::Name store;
  Schema schema;
  std::vector<std::size_t> key = {};
  /// What each index is on, in terms of RightInput.
  std::vector<std::vector<Expr>> indexes = {};
  /// It takes rows to upsert, and gives all rows at the end of input.
  StreamId stream = 0;
  StreamId changes = 0;

  std::vector<Expr> key_columns() const;
  std::vector<std::string> key_names() const;
};

/// A binding to another project.
struct ExternalBinding {
  enum class Direction { In, Out };

  Direction direction;
  StreamId stream;
  StreamUri other;
  Location where;
};

/// A binding within the project, kept to be shown.
struct LocalBinding {
  StreamId from;
  StreamId to;
  /// The columns that it drops and fills, in words.
  std::string changes;
};

struct Plan {
  std::string project;
  /// In the order in which they run.
  std::vector<Node> nodes;
  std::vector<Stream> streams;
  std::vector<Input> inputs;
  std::vector<Table> tables;
  std::vector<ExternalBinding> links;
  std::vector<LocalBinding> local_bindings;
  /// Every file that a module was read from.
  std::vector<std::string> files;
  /// The values that the config, the command line or a deploy gave to parameters. Messages mask them.
  std::vector<std::string> given_values;
  /// The top module's named schemas, and those of its streams that have a capture, as it sees them.
  std::map<std::string, Schema> schemas;
  std::map<std::string, Schema> generic_streams;

  const Schema& schema_of(StreamId stream) const { return nodes[streams[stream].node].schema; }
  NodeId contents_of(TableId table) const {
    return nodes[streams[tables[table].stream].node].inputs.front().from;
  }
  /// Throws a diagnostic if there is no such table.
  TableId table_at(std::string_view path, const Location& where) const;
  std::string uri_of(StreamId stream) const { return StreamUri{project, streams[stream].path}.text(); }

  /// Takes `a/b/S` or `a.b.S`.
  std::optional<StreamId> find_stream(std::string_view path) const;
  /// Throws a diagnostic if there is no such stream.
  StreamId stream_at(std::string_view path, const Location& where) const;
  /// Throws a diagnostic if the stream takes no rows from outside.
  InputId input_of(StreamId stream, const Location& where) const;
};

}  // namespace weir::plan

// The plan: a whole project as one typed dataflow graph, with its modules expanded.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plan/aggregate.hpp"
#include "plan/node_match.hpp"
#include "plan/row_pattern.hpp"
#include "plan/stream_uri.hpp"
#include "plan/time_bound.hpp"
#include "syntax/ast.hpp"

namespace weir::plan {

using NodeId = std::size_t;
using StreamId = std::size_t;
using InputId = std::size_t;
using TableId = std::size_t;

/// A node's rows as one reader sees them. A "part" is a column or, at any depth, a member of a tuple column.
/// Part i of `schema` is the node's part `picks[i]`, or kGrouping for a tuple that only groups other parts.
struct Edge {
  NodeId from = 0;
  Schema schema;
  std::vector<std::size_t> picks;
};

/// Rows from outside the graph: an input's rows, its rejected rows, or the project's row errors.
struct ExternalInput {
  enum class Of { Rows, Rejects, Errors };

  Of of;
  /// Whether a statement reads these rows.
  bool is_queried = false;
};

/// Merges the rows of all its writers. Every stream is a Union, but `simplify` connects the readers of a
/// stream with one writer directly to that writer.
struct Union {};

/// Emits, as rejects, the rows that break a constraint of a loaded module's input. The node's `condition`
/// is true for those. For an input with computed columns there is no condition, and the guard also rejects
/// the rows on which one of those fails.
struct ConstraintGuard {
  std::string stream;
  Schema required;
  /// Whether a statement reads these rejects.
  bool is_queried = false;
  /// See `Stream::computed`.
  std::vector<Expr> computed = {};
};

/// A filter and projection, which needs only the node's `condition` and `outputs`.
struct Select {
  /// Whether it computes the columns of a loaded module's input. A row on which it fails is then no row
  /// error, as the input's ConstraintGuard rejects it.
  bool is_guarded = false;
};

struct GroupWindow {
  /// Count is a TUMBLE by rows or by volume, and WholeRun is TUMBLE(ALL). Bucket is a GROUP BY that names no
  /// window, and yet emits each group once, when it is complete; see `find_completions`.
  enum class Kind { Tumble, Hop, Session, Count, Bucket, WholeRun };

  Kind kind;
  Location where;
  /// The windows of a Tumble, or the steps of a Hop.
  Cadence cadence = {};
  /// The size of a Hop, or the gap of a Session.
  Nanos length = 0;
  /// For a Count: the condition that closes the window, in terms of the group's Results.
  Expr is_full = {};
  /// For a Bucket or a WholeRun: when a group closes.
  Completion completion = {};

  /// Whether all groups close together.
  bool is_shared() const { return kind == Kind::Tumble || kind == Kind::Hop; }
  bool is_by_completion() const { return kind == Kind::Bucket || kind == Kind::WholeRun; }
};

/// GROUP BY, or aggregates over a whole stream.
struct Group {
  Expr filter;
  std::vector<Expr> keys;
  std::vector<Aggregate> aggregates;
  /// Without a window, each row updates its group and emits it.
  std::optional<GroupWindow> window;
};

/// ORDER BY, LIMIT and OFFSET.
struct TopN {
  /// What it applies to: the groups of each window, or the rows of a table, both of which arrive together; or
  /// a whole stream. Only a one-shot query gets a table's rows all together.
  enum class Scope { Window, Table, Stream };

  Location where;
  /// The order of the sort keys, which are the last columns of the input.
  std::vector<SortOrder> order;
  std::optional<std::int64_t> limit = {};
  std::int64_t offset = 0;
  Scope scope = Scope::Window;
  /// Whether the rows are the results of a GROUP BY of the same statement.
  bool is_of_groups = false;
  /// For a stream: when the rows with one value of the first sort key can be emitted.
  Completion completion = {};

  bool waits() const { return scope == Scope::Stream && !order.empty(); }
};

/// The frame of an OVER clause, with all the aggregates that share it.
struct Frame {
  /// A row's peers are the rows that tie with it in ORDER BY. Outside a cross-section, the later peers have
  /// not arrived yet, so LastPeer is CurrentRow there.
  enum class End { CurrentRow, BeforePeers, LastPeer, Following, Partition };

  ast::Window::Extent extent;
  /// How far the frame reaches back, in rows or nanoseconds.
  std::int64_t preceding = 0;
  std::vector<Expr> keys = {};
  std::vector<Aggregate> aggregates = {};
  /// The ORDER BY expressions. Only a cross-section sorts by them. Elsewhere each must follow the rows' time.
  std::vector<Expr> orders = {};
  std::vector<SortOrder> directions = {};
  Location where;
  End end = End::CurrentRow;
  /// For lead: how many rows ahead the frame ends, and the condition for a row to count, or null.
  std::int64_t following = 0;
  Expr counted = {};
  /// How long before the row's time a RANGE frame ends.
  Nanos gap = 0;
  /// The aggregates' arguments may read the Results of frames of a lower depth.
  std::size_t depth = 0;
  /// Whether its OVER has neither ORDER BY nor a frame, which in SQL means the whole partition.
  bool may_mean_whole = false;
  /// Whether it is the counter of next_id(), which never expires and outlasts any change of code. Its state
  /// is that of `row_number() OVER ()`.
  bool counts_ids = false;
  /// Set if a partition's rows are held until it is complete.
  std::optional<Completion> cross_section = {};

  /// Whether a row's results depend on later rows.
  bool waits() const { return cross_section || end == End::Following; }
};

/// Window functions.
struct Over {
  struct Result {
    std::size_t frame;
    std::size_t aggregate;
  };

  Expr filter;
  std::vector<Frame> frames;
  std::vector<Result> results = {};
  /// Whether the statement goes on to sort the rows, and so means its partitions whole, as SQL does.
  bool is_sorted_later = false;

  bool waits() const { return std::ranges::any_of(frames, &Frame::waits); }
};

/// What the joins of two streams have in common. Input 0 is the left side and input 1 the right.
struct StreamJoin {
  std::vector<Expr> left_keys = {};
  std::vector<Expr> right_keys = {};
  bool keeps_unmatched = false;
  std::optional<Nanos> within = {};
  Location within_at = {};
};

struct AsOfJoin : StreamJoin {
  /// The two columns of `left.time + offset > right.time` or of `>=`. Empty if ON has no inequality.
  std::vector<Expr> times = {};
  bool is_strict = false;
  /// The operator ignores the offset, as `align_as_of_joins` has delayed one side by it.
  Nanos offset = 0;
  /// Whether the left rows come from a timer, which fires only once the right rows of its time have come.
  bool is_left_delayed = false;
  /// Whether the two columns fix their rows' times in the same way, as the starts of bars of one width do.
  bool has_like_times = false;
  /// Whether late right rows have passed a Delay, so that only their time column shows them to be late.
  bool has_delayed_late_rows = false;
  /// The other parts of ON, each of which may be null: on the left row, on the right row, and on both.
  Expr left_condition = {};
  Expr right_condition = {};
  Expr pair_condition = {};

  /// Whether a left row waits for time to advance, as a right row of the same time may still arrive.
  bool waits() const { return !times.empty() && !is_strict && !is_left_delayed; }
  std::optional<Nanos> lifetime_of_keys(const std::optional<Nanos>& expiry) const {
    return within && expiry ? std::min(within, expiry) : within ? within : expiry;
  }
};

struct IntervalJoin : StreamJoin {
  /// The part of ON that is not an equality of keys, or null.
  Expr rest = {};
};

/// Emits, `length` later, the rows that the DelayIntake with the same `id` received. No edge joins the two,
/// so a feedback cycle may pass through them.
struct Delay {
  std::size_t id;
  Nanos length;
  Location where;
  /// For a delay that aligns an as-of join: the input of the join that it feeds. Such a delay also emits the
  /// rows that are due after the end of input.
  std::optional<std::size_t> join_side = {};
};
struct DelayIntake {
  std::size_t id;
};

struct Ticks {
  Cadence cadence;
  Location where;
};

/// Emits a row for each position in the longest of its lists. Result i is list i's element at that position.
struct Unnest {
  std::vector<Expr> lists = {};
  /// Whether an input row whose lists have no elements still emits one row.
  bool keeps_unmatched = false;
};

/// How to find the rows of a table that meet a condition, for one Input row.
struct TableLookup {
  TableId table = 0;
  /// The part of the condition that reads only the Input row, or null.
  Expr precondition = {};
  /// The index to search. If there is none, `values` are looked up in the table's key.
  std::optional<std::size_t> index = {};
  /// The values to look up. If there are none, the whole table is scanned.
  std::vector<Expr> values = {};
  /// The rest of the condition, which is tested on each row found, or null.
  Expr rest = {};
};

// In TableJoin, TableInsert and TableUpdate, RightInput is the row stored in the table.

struct TableJoin {
  TableLookup lookup;
  bool keeps_unmatched = false;
  /// The nodes to run after each row, so that it reaches the writes to this table before the next row is
  /// joined.
  std::vector<NodeId> path_to_writes = {};
  /// The joins in `path_to_writes` that read the same stream as this one, and take each row when it does.
  std::vector<NodeId> lockstep_joins = {};
  /// Whether one matching row is enough, whichever it is, as for EXISTS.
  bool takes_one_match = false;
};

/// The node's outputs are the row to insert.
struct TableInsert {
  TableId table;
  ast::OnConflict::Action on_conflict;
  /// The new row and the WHERE of DO UPDATE. In both, Input is the row that was to be inserted.
  std::vector<Expr> changed_row = {};
  Expr change_condition = {};
};

/// UPDATE, or DELETE if `changed_row` is empty.
struct TableUpdate {
  TableLookup lookup;
  std::vector<Expr> changed_row;
};

// The next four kinds watch a table. Their edges carry no rows, and only order them after the table's
// writers.

/// Emits the table's rows at the end of input. Its inputs are the table's writers.
struct TableContents {
  TableId table;
};
struct TableChanges {
  TableId table;
};
/// A SELECT over a table with no aggregates, which emits each row that is written.
struct TableRows {
  TableId table;
};
/// A SELECT over a table with aggregates.
struct TableGroups {
  TableId table;
  Group group;
};

/// The C++ object of a native module. It has an edge for each input, and emits rows through NativeOutput
/// nodes.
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
  /// Each value is a literal.
  std::map<std::string, Expr> parameters = {};
  std::vector<Input> inputs = {};
  std::vector<Output> outputs = {};
};

/// One output of a NativeInstance. Its one edge carries no rows, and only orders it after the instance.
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

  /// The WHERE, HAVING or QUALIFY condition, if any, and an expression for each column of the schema.
  Expr condition = {};
  std::vector<Expr> outputs = {};

  /// The path of the stream or table that the node's statement writes, and the statement's location.
  std::string target = {};
  Location statement = {};
  /// The nodes of one statement share this number. Statements are numbered in source order.
  std::size_t statement_number = 0;
  /// How long an idle key's state is kept, from EXPIRE AFTER.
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
  /// The table that it reads or writes, if any.
  std::optional<TableId> table() const;
  /// The index of its frame that counts ids, if it has one.
  std::optional<std::size_t> frame_of_ids() const;
};

struct Stream {
  /// Faults is the role of ERRORS and of the REJECT streams.
  enum class Role { Input, Output, Local, Faults, Table, Changes };

  /// The path within the project: `Bars`, `fast/Mean`, `Trades.REJECT`, `ERRORS`.
  std::string path;
  Role role;
  /// The Union that merges the stream's writers.
  NodeId node;
  bool is_top_level;
  /// Whether the stream is only the flat view of one that has a capture inside its module.
  bool is_view = false;
  /// The streams and tables that this stream's statements read in the source text. Kept for display.
  std::vector<StreamId> sources = {};
  /// For an input with computed columns: each column's expression, whose Input is a row of only the stored
  /// columns, or null for a stored column. It is empty for any other stream.
  std::vector<Expr> computed = {};
};

/// A stream as one module reads and writes it.
struct StreamView {
  StreamId id;
  /// The Union that the module uses. It differs from `Stream::node` if the module sees a capture in the
  /// stream.
  NodeId rows;
};

/// A stream that takes rows from outside the project.
struct Input {
  StreamId stream;
  NodeId rows;
  NodeId rejects;
  /// The TIME column, as the index of a part (see Edge).
  std::optional<std::size_t> time_column;
};

constexpr std::string_view kConnections = "CONNECTIONS";
constexpr std::string_view kMemoryStore = "memory";

struct Table {
  /// The table's path within the project, like `Stream::path`.
  std::string name;
  ast::Name store;
  Schema schema;
  std::vector<std::size_t> key = {};
  /// The expressions that each index is on, in terms of RightInput.
  std::vector<std::vector<Expr>> indexes = {};
  /// The stream that takes rows to upsert, and emits all the table's rows at the end of input.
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

/// A binding within the project, kept for display.
struct LocalBinding {
  StreamId from;
  StreamId to;
  /// A description of the columns that the binding drops and fills.
  std::string changes;
};

struct Plan {
  std::string project;
  /// The nodes, in the order in which they run. A node's index is its rank.
  std::vector<Node> nodes;
  std::vector<Stream> streams;
  std::vector<Input> inputs;
  std::vector<Table> tables;
  std::vector<ExternalBinding> external_bindings;
  std::vector<LocalBinding> local_bindings;
  /// The built-in input CONNECTIONS, which a project has only if one of its statements reads it.
  std::optional<InputId> connections = {};
  /// Every file that a module was read from.
  std::vector<std::string> files;
  /// The values that the config, the command line or a deploy gave to parameters. Messages mask them.
  std::vector<std::string> given_values;
  /// The top module's named schemas.
  std::map<std::string, Schema> schemas;
  /// The top module's streams and tables that have a capture, with the schemas that the module sees.
  std::map<std::string, Schema> generic_streams;

  const Schema& schema_of(StreamId stream) const { return nodes[streams[stream].node].schema; }
  /// The stream's columns without the computed ones, which is what its sources and bindings supply.
  Schema stored_schema_of(StreamId stream) const;
  NodeId contents_of(TableId table) const {
    return nodes[streams[tables[table].stream].node].inputs.front().from;
  }
  /// Returns the table with this path. Throws a diagnostic if there is none.
  TableId table_at(std::string_view path, const Location& where) const;
  std::string uri_of(StreamId stream) const { return StreamUri{project, streams[stream].path}.text(); }

  /// Accepts `a/b/S` or `a.b.S`.
  std::optional<StreamId> find_stream(std::string_view path) const;
  /// Returns the stream with this path. Throws a diagnostic if there is none.
  StreamId stream_at(std::string_view path, const Location& where) const;
  /// Returns the input that feeds the stream. Throws a diagnostic if the stream takes no rows from outside.
  InputId input_of(StreamId stream, const Location& where) const;
};

}  // namespace weir::plan

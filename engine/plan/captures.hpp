// Inside its module a capture is a tuple, and outside its columns stand flat. Both are views of the same
// rows, so going from one to the other only picks columns.
#pragma once

#include <map>

#include "plan/graph_builder.hpp"

namespace weir::plan {

bool has_capture(const Schema& schema);

/// With the columns of every capture in its place, at any depth. A captured column whose name another has too
/// gets the capture's in front: `rest.pair`.
Schema flat_schema(const Schema& schema);
/// For each part of the schema, that of its flat form, or kGrouping for a capture.
std::vector<std::size_t> grouping_picks(const Schema& schema);
/// The same rows under their flat schema.
Edge flat_edge(const Edge& edge);

/// Gives a Confluence that has the stream's rows under a schema whose flat form is the stream's.
NodeId add_view(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where);
/// Gives a Confluence with such a schema, through which all the stream's rows come.
NodeId add_source(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where);

/// The capture types of one module instance.
class Captures {
 public:
  explicit Captures(std::string instance) : instance_(std::move(instance)) {}

  /// An input's schema, whose capture takes the other columns of the stream that the input is bound to.
  Schema take_from(Schema declared, const Schema& bound, const Location& binding);
  /// The schema of any other stream, whose capture has the columns that an input gave its type.
  Schema resolved(Schema declared) const;

  /// As the loading module sees it, with the columns of this instance's captures in their place. Throws if a
  /// name then stands twice.
  Schema outer_schema(const Schema& schema, const ast::Name& stream) const;

 private:
  struct Taken {
    Type type;
    Location binding;
  };

  std::string instance_;
  /// By the name of the capture type.
  std::map<std::string, Taken> taken_;
};

}  // namespace weir::plan

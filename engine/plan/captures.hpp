// A capture is an input's field that takes all the columns that its module does not declare. The module sees
// a tuple and everything else sees flat columns. Both are views of the same rows, so nothing is copied.
#pragma once

#include <map>

#include "plan/graph_builder.hpp"

namespace weir::plan {

bool has_capture(const Schema& schema);

/// Replaces every capture, at any depth, by its columns. A captured column whose name clashes with another is
/// prefixed with the capture's name: `rest.pair`.
Schema flat_schema(const Schema& schema);
/// For each part of `schema`, returns the matching part of `flat_schema(schema)`, or kGrouping for a capture.
std::vector<std::size_t> grouping_picks(const Schema& schema);
/// Returns an edge that has the same rows under their flat schema.
Edge flat_edge(const Edge& edge);

/// Returns a Union from which the stream can be read as `schema`, whose flat form is the stream's schema.
NodeId add_view(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where);
/// Returns a Union through which the stream is written as `schema`, whose flat form is the stream's schema.
/// All of the stream's rows must come through it.
NodeId add_source(GraphBuilder& graph, StreamId stream, const Schema& schema, const Location& where);

/// The capture types of one module instance.
class Captures {
 public:
  explicit Captures(std::string instance) : instance_(std::move(instance)) {}

  /// Returns an input's schema, with its capture given the columns of `bound` that `declared` lacks. `bound`
  /// is the schema of the stream that the input is bound to.
  Schema take_from(Schema declared, const Schema& bound, const Location& binding);
  /// Returns the schema of a stream that is not an input, with its capture given the columns that an input
  /// captured for the same capture type.
  Schema resolved(Schema declared) const;

  /// Returns the schema as the loading module sees it, with this instance's captures replaced by their
  /// columns. Throws if two columns then have the same name.
  Schema outer_schema(const Schema& schema, const ast::Name& stream) const;

 private:
  struct Taken {
    Type type;
    Location binding;
  };

  std::string instance_;
  /// Keyed by the name of the capture type.
  std::map<std::string, Taken> taken_;
};

}  // namespace weir::plan

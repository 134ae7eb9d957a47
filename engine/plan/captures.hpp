// Inside its module a capture is a tuple, and outside its columns stand flat. Both are views of the same
// rows, so going from one to the other only picks columns.
#pragma once

#include <map>

#include "plan/graph_builder.hpp"

namespace weir::plan {

/// The capture types of one module instance.
class Captures {
 public:
  Captures(GraphBuilder& graph, std::string instance) : graph_(graph), instance_(std::move(instance)) {}

  /// An input's schema, whose capture takes the other columns of the stream that the input is bound to.
  Schema take_from(Schema declared, const Schema& bound, const Location& binding);
  /// The schema of any other stream, whose capture has the columns that an input gave its type.
  Schema resolved(Schema declared) const;

  bool are_in(const Schema& schema) const;
  /// With each capture's columns in its place. Throws if a name then stands twice.
  Schema flattened(const Schema& schema, const ast::Name& stream) const;

  /// Adds a Confluence that has the rows of a flat stream, with this schema.
  NodeId add_inner_view(StreamId flat, const Schema& inner, const Location& where);
  /// Adds a Confluence with this schema, whose rows go on to a flat stream.
  NodeId add_inner_source(StreamId flat, const Schema& inner, const Location& where);

 private:
  struct Taken {
    Type type;
    Location binding;
  };

  GraphBuilder& graph_;
  std::string instance_;
  /// By the name of the capture type.
  std::map<std::string, Taken> taken_;
};

}  // namespace weir::plan

#pragma once

#include "base/diagnostics.hpp"
#include "plan/graph_builder.hpp"

namespace weir::plan {

/// An input or output stream of a module instance, as the loading module sees it.
struct ModulePort {
  StreamView stream;
  /// An input's REJECT stream and TIME column.
  std::optional<StreamView> rejects = {};
  std::optional<std::size_t> time_column = {};
};

/// Connects the streams of modules to others: within the project as projections, under the superset
/// rule, and across projects as Links.
class StreamBinder {
 public:
  explicit StreamBinder(GraphBuilder& graph) : graph_(graph) {}

  /// Lets rows from outside the project into an input.
  void open_input(const ModulePort& input, const Location& where);

  void bind(const ModulePort& formal, StreamView connected, const Location& where);
  /// A URI in this project may name a stream that is declared later, and so waits for `resolve_uris`.
  void bind(const ModulePort& formal, const ast::Uri& uri);
  void resolve_uris(Diagnostics& diagnostics);

 private:
  struct Waiting {
    ModulePort formal;
    std::string path;
    StatementInfo step;
  };

  void bind(const ModulePort& formal, StreamView connected, const StatementInfo& step);
  void screen(const ModulePort& input, Node& projection, const StatementInfo& step);

  GraphBuilder& graph_;
  std::vector<Waiting> waiting_;
};

/// Throws for a table.
void check_is_stream(const Stream& stream, const Location& where);
/// Throws unless statements and bindings may write to the stream.
void check_writable(const Stream& stream, const Location& where);

}  // namespace weir::plan

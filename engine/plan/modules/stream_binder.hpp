// Binds the inputs and outputs of module instances to other streams.
#pragma once

#include "base/diagnostics.hpp"
#include "plan/graph_builder.hpp"

namespace weir::plan {

/// An input or output stream of a module instance, as the loading module sees it.
struct ModulePort {
  StreamView stream;
  /// An input's REJECT stream and TIME column. `rejects` is set exactly when the port is an input.
  std::optional<StreamView> rejects = {};
  std::optional<std::size_t> time_column = {};
};

/// A binding within the project becomes a projection, and the connected stream must have all the port's
/// columns (the superset rule). A binding to another project becomes an ExternalBinding.
class StreamBinder {
 public:
  explicit StreamBinder(GraphBuilder& graph) : graph_(graph) {}

  /// Lets rows from outside the project into an input.
  void open_input(const ModulePort& input, const Location& where);

  void bind(const ModulePort& port, StreamView connected, const Location& where);
  /// A URI within this project may name a stream that is declared later, so its binding is deferred until
  /// `resolve_uris`.
  void bind(const ModulePort& port, const ast::Uri& uri);
  void resolve_uris(Diagnostics& diagnostics);

 private:
  struct DeferredBinding {
    ModulePort port;
    std::string path;
    StatementInfo statement;
  };

  void bind(const ModulePort& port, StreamView connected, const StatementInfo& statement);
  void add_constraint_guard(const ModulePort& input, Node& projection, const StatementInfo& statement);
  void add_computed_columns(const ModulePort& input, Node& projection, const StatementInfo& statement);
  NodeId add_guard(const ModulePort& input, const Node& projection, const StatementInfo& statement);

  GraphBuilder& graph_;
  std::vector<DeferredBinding> deferred_;
};

/// Throws if `stream` stands for a table.
void check_is_stream(const Stream& stream, const Location& where);
/// Throws unless statements and bindings may write to the stream.
void check_writable(const Stream& stream, const Location& where);

}  // namespace weir::plan

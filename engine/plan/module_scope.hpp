#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "plan/plan.hpp"

namespace weir::plan {

/// Thrown for a name whose own statement has had an error, so that one mistake gives one message.
struct AlreadyReported : std::exception {};

/// The names that one instance of a module has declared so far.
class ModuleScope {
 public:
  /// `prefix` is the instance's path with a slash after it, or empty for the top module.
  explicit ModuleScope(std::string prefix) : prefix_(std::move(prefix)) {}

  bool is_top() const { return prefix_.empty(); }
  std::string path_of(const std::string& name) const { return prefix_ + name; }

  void declare_parameter(const ast::Name& name, Expr value);
  void declare_schema(const ast::Name& name, Schema schema);
  void declare_instance(const ast::Name& name);
  /// Throws if a stream cannot be given this name.
  void check_stream_name(const ast::Name& name) const;
  /// `name` is as a query writes it: `Bars`, `fast.Mean`, `Trades.REJECT`.
  void declare_stream(const std::string& name, StreamId stream) { streams_[name] = stream; }
  /// Marks a name that a failed statement may have been meant to declare.
  void doubt(const std::string& name) { doubtful_.insert(name); }
  bool is_doubtful(const std::string& name) const { return doubtful_.contains(name); }

  // These throw for an unknown name.
  const Expr& parameter(const ast::Name& name) const;
  const Schema& schema(const ast::Name& name) const;
  StreamId stream(const ast::Path& path) const;

  std::optional<StreamId> find_stream(const std::string& name) const;
  std::vector<std::string> parameter_names() const;
  const std::map<std::string, StreamId>& streams() const { return streams_; }

 private:
  template <class Declared>
  const Declared& look_up(const std::map<std::string, Declared>& declared, const ast::Name& name,
                          std::string_view kind) const;

  std::string prefix_;
  std::map<std::string, Expr> parameters_;
  std::map<std::string, Schema> schemas_;
  std::map<std::string, StreamId> streams_;
  std::set<std::string> instances_;
  std::set<std::string> doubtful_;
};

}  // namespace weir::plan

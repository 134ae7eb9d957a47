#include "plan/plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::plan {

bool Node::keeps_state() const {
  return match([](AnyOf<Group, Over, AsOfJoin, IntervalJoin, Delay, Ticks, RowPattern, TableContents,
                        TableGroups, NativeInstance>) { return true; },
               [](const TopN& top_n) { return top_n.scope == TopN::Scope::Stream; },
               [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, DelayIntake, Unnest, TableJoin,
                        TableInsert, TableUpdate, TableChanges, TableRows, NativeOutput>) { return false; });
}

bool Node::follows_table() const {
  return match([](AnyOf<TableContents, TableChanges, TableRows, TableGroups>) { return true; },
               [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin,
                        IntervalJoin, Delay, DelayIntake, Ticks, RowPattern, Unnest, TableJoin, TableInsert,
                        TableUpdate, NativeInstance, NativeOutput>) { return false; });
}

std::optional<TableId> Node::table() const {
  return std::visit(
      [](const auto& own) -> std::optional<TableId> {
        if constexpr (requires { own.table; }) return own.table;
        if constexpr (requires { own.lookup; }) return own.lookup.table;
        return std::nullopt;
      },
      operation);
}

std::optional<std::size_t> Node::frame_of_ids() const {
  const auto* const over = as<Over>();
  if (over == nullptr) return std::nullopt;
  const auto found = std::ranges::find_if(over->frames, &Frame::counts_ids);
  return found == over->frames.end() ? std::nullopt
                                     : std::optional<std::size_t>(found - over->frames.begin());
}

Schema Plan::stored_schema_of(StreamId stream) const {
  const std::vector<Expr>& computed = streams[stream].computed;
  const Schema& all = schema_of(stream);
  Schema stored;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (computed.empty() || !computed[i]) stored.push_back(all[i]);
  }
  return stored;
}

std::optional<StreamId> Plan::find_stream(std::string_view path) const {
  const auto dotted = [](char c) { return c == '/' ? '.' : c; };
  const auto found = std::ranges::find_if(streams, [&](const Stream& stream) {
    return std::ranges::equal(stream.path, path, {}, dotted, dotted);
  });
  if (found == streams.end()) return std::nullopt;
  return found - streams.begin();
}

StreamId Plan::stream_at(std::string_view path, const Location& where) const {
  if (const auto stream = find_stream(path)) return *stream;
  std::vector<std::string> paths;
  for (const Stream& stream : streams) paths.push_back(stream.path);
  fail_at(where, fmt::format("project '{}' has no stream '{}'", project, excerpt(path)),
          suggestion(path, paths));
}

std::vector<Expr> Table::key_columns() const {
  std::vector<Expr> columns;
  for (const std::size_t column : key)
    columns.push_back(supplied(schema[column].where, Expression::Kind::Input, column, schema[column]));
  return columns;
}

std::vector<std::string> Table::key_names() const {
  std::vector<std::string> names;
  for (const std::size_t column : key) names.push_back(schema[column].name);
  return names;
}

TableId Plan::table_at(std::string_view path, const Location& where) const {
  const auto stream = find_stream(path);
  std::vector<std::string> names;
  for (const Table& table : tables) {
    if (table.stream == stream) return names.size();
    names.push_back(table.name);
  }
  fail_at(where, fmt::format("project '{}' has no table '{}'", project, excerpt(path)),
          suggestion(path, names));
}

InputId Plan::input_of(StreamId stream, const Location& where) const {
  const auto found = std::ranges::find(inputs, stream, &Input::stream);
  if (found != inputs.end()) return found - inputs.begin();
  std::vector<std::string> paths;
  for (const Input& input : inputs) paths.push_back(streams[input.stream].path);
  fail_at(where, fmt::format("'{}' is not an input of project '{}'", streams[stream].path, project),
          paths.empty() ? "" : "its inputs are " + joined(paths));
}

}  // namespace weir::plan

#include "plan/query/window_functions.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/typing.hpp"

namespace weir::plan {
namespace {

Expr applied(const std::string& name, const Location& where, std::vector<Expr> arguments) {
  return typed({.kind = ast::Expression::Kind::Operator, .where = where, .name = name}, std::move(arguments));
}

Expr chosen(const Expr& condition, const Expr& value, const Expr& otherwise) {
  return call(value->where, Function::Case, value->type, {condition, value, otherwise});
}

Frame ending_at(Frame frame, Frame::End end) {
  frame.end = end;
  return frame;
}

// A frame whose arguments are the results of this one.
Frame reading(Frame frame) {
  ++frame.depth;
  return frame;
}

bool is_written_alike(const Frame& a, const Frame& b) {
  const auto plain_parts = [](const Frame& frame) {
    return std::tie(frame.extent, frame.preceding, frame.end, frame.following, frame.gap, frame.depth,
                    frame.directions, frame.counts_ids);
  };
  return plain_parts(a) == plain_parts(b) && std::ranges::equal(a.keys, b.keys, same) &&
         std::ranges::equal(a.orders, b.orders, same) &&
         (a.counted && b.counted ? same(a.counted, b.counted) : a.counted == b.counted);
}

}  // namespace

void WindowFunctions::declare(const ast::NamedWindow& named) {
  if (windows_.contains(named.name.text))
    fail_at(named.name.where, fmt::format("there is already a window called '{}'", named.name.text));
  windows_.emplace(named.name.text, resolved(named.window));
}

// Returns the window, merged with the named window that it is based on.
ast::Window WindowFunctions::resolved(const ast::Window& window) const {
  if (!window.base) return window;
  const auto found = windows_.find(window.base->text);
  if (found == windows_.end()) {
    std::vector<std::string> names;
    for (const auto& [name, other] : windows_) names.push_back(name);
    fail_at(window.base->where, fmt::format("unknown window '{}'", window.base->text),
            suggestion(window.base->text, names));
  }
  ast::Window merged = found->second;
  if (!window.partition.empty() || (!window.orders.empty() && !merged.orders.empty()) ||
      (window.frame && merged.frame)) {
    fail_at(window.where,
            fmt::format("a window can only add an order or a frame that '{}' lacks", window.base->text));
  }
  if (!window.orders.empty())
    std::tie(merged.orders, merged.directions) = std::tie(window.orders, window.directions);
  if (window.frame) std::tie(merged.frame, merged.where) = std::tie(window.frame, window.where);
  return merged;
}

Frame WindowFunctions::partition_of(const ast::Window& window) {
  Frame frame{.extent = ast::Window::Extent::Unbounded, .where = window.where};
  for (const ast::Expression& key : window.partition) intern(frame.keys, bind_(key));
  for (const ast::Expression& order : window.orders) frame.orders.push_back(bind_(order));
  frame.directions = window.directions;
  return frame;
}

std::size_t WindowFunctions::index_of(Frame frame) {
  const auto found =
      std::ranges::find_if(frames_, [&](const Frame& other) { return is_written_alike(frame, other); });
  const auto index = static_cast<std::size_t>(found - frames_.begin());
  if (index == frames_.size()) frames_.push_back(std::move(frame));
  return index;
}

Expr WindowFunctions::over(const Frame& frame, const std::string& name, const Location& where,
                           std::vector<Expr> arguments) {
  const ast::Expression syntax{.where = where, .name = name, .is_distinct = name == "count"};
  return typed_aggregate({syntax, *find_aggregate(name), std::move(arguments), {}, {}, index_of(frame)},
                         evaluator_);
}

Expr WindowFunctions::typed_call(AggregateUse use) {
  using Form = AggregateFunction::Form;
  if (use.function.form == Form::NextId) {
    use.frame =
        index_of({.extent = ast::Window::Extent::Unbounded, .where = use.syntax.where, .counts_ids = true});
    return typed_aggregate(std::move(use), evaluator_);
  }
  const ast::Window window = resolved(*use.syntax.over);
  if (use.function.form == Form::Lag) return neighbour_call(use, partition_of(window));
  if (use.function.form == Form::Rank) return rank_call(use, partition_of(window));
  return aggregate_call(std::move(use), window);
}

// A ROWS frame that ends n rows back is a frame to the current row, over the arguments of n rows back.
Expr WindowFunctions::aggregate_call(AggregateUse use, const ast::Window& window) {
  using Extent = ast::Window::Extent;
  const Location& where = use.syntax.where;
  const ast::Window::Frame written = window.frame.value_or(ast::Window::Frame{});
  const auto amount = [&](const std::optional<ast::Expression>& length) {
    return length ? constants_.amount(*length, written.is_by_rows ? Type::Long : Type::Interval, 0,
                                      written.is_by_rows ? "ROWS" : "RANGE")
                  : 0;
  };
  const bool is_ema = use.function.form == AggregateFunction::Form::Ema;
  if (is_ema && written.start)
    fail_at(where, fmt::format("{} weighs all the rows so far, and takes no sliding frame", use.syntax.name),
            "leave ROWS or RANGE out");
  const std::int64_t preceding = amount(written.start);
  const std::int64_t gap = amount(written.end);
  if (written.start && gap > preceding) fail_at(window.where, "this frame ends before it starts");

  const Frame partition = partition_of(window);
  Frame frame = partition;
  frame.extent = !written.start ? Extent::Unbounded : written.is_by_rows ? Extent::Rows : Extent::Range;
  frame.preceding = preceding;
  frame.end = written.is_whole                           ? Frame::End::Partition
              : written.is_by_rows || is_ema || gap != 0 ? Frame::End::CurrentRow
                                                         : Frame::End::LastPeer;
  frame.may_mean_whole = !window.frame && window.orders.empty() && !is_ema;
  // With a FILTER, every aggregate takes NULL for a row that does not count, and so for one that is missing.
  if (gap != 0 && !use.filter) use.filter = literal(where, Type::Bool, std::int64_t{1});
  const bool lags = gap != 0 && written.is_by_rows;
  if (lags) frame = reading(frame);
  if (lags && written.start) frame.preceding -= gap;
  if (!written.is_by_rows) frame.gap = gap;
  use.frame = index_of(frame);
  const Expr result = typed_aggregate(std::move(use), evaluator_);
  return !lags ? result : rewritten(result, [&](const Expr& part) -> Expr {
    if (part->kind != Expression::Kind::WindowAggregate) return nullptr;
    Expression lagged = *part;
    lagged.arguments = {neighbour(partition, "lag", part->arguments.front(), gap, where)};
    return make(std::move(lagged));
  });
}

Expr WindowFunctions::neighbour(Frame partition, const std::string& name, const Expr& value,
                                std::int64_t rows, const Location& where, const Expr& otherwise) {
  partition.extent = ast::Window::Extent::Rows;
  (name == "lag" ? partition.preceding : partition.following) = rows;
  if (partition.following != 0) partition.end = Frame::End::Following;
  std::vector arguments{value, literal(where, Type::Long, rows)};
  if (otherwise) arguments.push_back(otherwise);
  return over(partition, name, where, std::move(arguments));
}

// Returns the value that is `rows` values back, not counting NULLs. The rows with a value form a partition of
// their own, in which plain lag goes back all the steps but one.
Expr WindowFunctions::earlier_value(const Frame& partition, const Expr& value, std::int64_t rows,
                                    const Location& where) {
  Frame frame = partition;
  Expr earlier = value;
  if (rows > 1) {
    Frame alike = partition;
    intern(alike.keys, applied("is null", where, {value}));
    earlier = neighbour(alike, "lag", value, rows - 1, where);
    frame = reading(frame);
  }
  earlier = neighbour(frame, "lag", earlier, 1, where);
  const ast::Expression last{.where = where, .name = "last", .ignores_nulls = true};
  return typed_aggregate({last, *find_aggregate(last.name), {earlier}, {}, {}, index_of(reading(frame))},
                         evaluator_);
}

// lag and lead ignore the frame of their OVER.
Expr WindowFunctions::neighbour_call(const AggregateUse& use, const Frame& partition) {
  const ast::Expression& syntax = use.syntax;
  const Expr& value = use.arguments.front();
  const std::int64_t rows = use.arguments.size() == 1 ? 1
                                                      : constants_.amount(syntax.arguments[1], Type::Long, 0,
                                                                          syntax.name + "'s distance");
  const Expr otherwise = use.arguments.size() == 3 ? use.arguments[2] : nullptr;
  if (!syntax.ignores_nulls || rows == 0)
    return neighbour(partition, syntax.name, value, rows, syntax.where, otherwise);
  if (syntax.name == "lag") {
    const Expr earlier = earlier_value(partition, value, rows, syntax.where);
    return otherwise ? applied("coalesce", syntax.where, {earlier, otherwise}) : earlier;
  }
  Frame frame = partition;
  frame.counted = applied("not", syntax.where, {applied("is null", syntax.where, {value})});
  return neighbour(frame, syntax.name, value, rows, syntax.where, otherwise);
}

// Ranks ignore the frame of their OVER, and count rows in frames of their own.
Expr WindowFunctions::rank_call(const AggregateUse& use, const Frame& partition) {
  using End = Frame::End;
  const std::string& name = use.syntax.name;
  const Location& where = use.syntax.where;
  const auto count_to = [&](End end) { return over(ending_at(partition, end), "count", where); };
  const auto op = [&](const std::string& symbol, const Expr& a, const Expr& b) {
    return applied(symbol, where, {a, b});
  };
  const Expr one = literal(where, Type::Long, std::int64_t{1});
  if (name == "row_number") return count_to(End::CurrentRow);
  if (name == "rank") return op("+", count_to(End::BeforePeers), one);
  if (name == "dense_rank") {
    std::vector<Expr> keys = partition.orders;
    if (keys.empty()) keys = {one};
    const std::vector<std::string> names(keys.size());
    return over(ending_at(partition, End::LastPeer), "count", where, {tuple_of(where, names, keys)});
  }
  const Expr all = count_to(End::Partition);
  if (name == "cume_dist") return op("/", count_to(End::LastPeer), all);
  if (name == "percent_rank")
    return op("/", count_to(End::BeforePeers), applied("greatest", where, {op("-", all, one), one}));
  // ntile: the first tiles have one row more than the others.
  const Expr tiles =
      literal(where, Type::Long,
              constants_.amount(use.syntax.arguments.front(), Type::Long, 1, "ntile's number of tiles"));
  const Expr before = op("-", count_to(End::CurrentRow), one);
  const Expr size = op("//", all, tiles);
  const Expr large_tiles = op("%", all, tiles);
  const Expr large_size = op("+", size, one);
  return op("+", one,
            chosen(op("<", before, op("*", large_tiles, large_size)), op("//", before, large_size),
                   op("//", op("-", before, large_tiles), size)));
}

}  // namespace weir::plan

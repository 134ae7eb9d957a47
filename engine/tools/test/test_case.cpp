#include "tools/test/test_case.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/json/json_row.hpp"
#include "formats/value/value_text.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/modules/declarations.hpp"
#include "project/admission.hpp"
#include "project/compile.hpp"
#include "schema/row_copy.hpp"
#include "tools/test/row_comparison.hpp"

namespace weir::tools {
namespace {

using Action = ast::TestStep::Action;
using Role = plan::Stream::Role;

/// Returns the columns that the step names, or all columns if it names none.
std::vector<Column> columns_in(const ast::TestStep& step, const RowLayout& layout) {
  if (step.columns.empty()) return layout.columns();
  std::vector<std::string> paths;
  for (const Column& part : layout.parts()) paths.push_back(part.path);
  std::vector<Column> columns;
  for (const ast::Path& named : step.columns) {
    const std::string path = joined(named.parts, ".");
    const auto found = std::ranges::find(layout.parts(), path, &Column::path);
    if (found == layout.parts().end())
      fail_at(named.where, fmt::format("{} has no column '{}'", step.stream.where.text(), path),
              suggestion(path, paths));
    if (std::ranges::count(columns, path, &Column::path) != 0)
      fail_at(named.where, fmt::format("column '{}' is named twice", path));
    if (step.action == Action::Send && named.parts.size() > 1)
      fail_at(named.where, "a tuple is sent whole, as {a: 1, b: 2}");
    columns.emplace_back(*found).name = path;
  }
  return columns;
}

/// Collects the rows of a stream until a step checks them.
class RowCollector final : public RowReceiver {
 public:
  explicit RowCollector(StreamOperator& stream) : layout_(stream.layout()) { stream.subscribe(*this); }

  void receive(const std::byte* row) override { rows_.push_back(kept_row(layout_, row, memory_)); }

  const RowLayout& layout() const { return layout_; }
  std::vector<const std::byte*> take() { return std::exchange(rows_, {}); }

 private:
  const RowLayout& layout_;
  Arena memory_;
  std::vector<const std::byte*> rows_;
};

class TestRun {
 public:
  TestRun(const plan::PlanRequest& request, FileSystem& files, Log& log)
      : test_(*request.test),
        modules_(files, request.module_path, request.registry, diagnostics_),
        scope_("", request.registry),
        executor_(compile_standalone(request, files, log), {.kernels = ir::backend_from_environment()}, log) {
    declarations_.import_all(modules_.add(request.module), scope_);
    const plan::Plan& plan = executor_.plan();
    for (const ast::TestStep& step : test_.steps) {
      if (step.action != Action::Expect || plan.streams[stream_of(step)].role == Role::Table) continue;
      collect(stream_of(step));
      last_expects_[stream_of(step)] = &step;
    }
    for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
      if (plan.streams[id].role == Role::Faults) collect(id);
    }
    if (std::ranges::count(test_.steps, Action::Expect, &ast::TestStep::action) == 0)
      fail_at(test_.name.where, "this test has no EXPECT, and so checks nothing");
  }

  std::optional<std::string> failure() {
    for (const ast::TestStep& step : test_.steps) {
      if (auto failure = step.action == Action::Expect ? check(step) : take_input(step))
        return fmt::format("{}: test '{}' failed: {}", step.where.file_and_line(), excerpt(test_.name.text),
                           *failure);
    }
    return std::nullopt;
  }

 private:
  plan::StreamId stream_of(const ast::TestStep& step) const {
    return executor_.plan().stream_at(joined(step.stream.parts, "."), step.stream.where);
  }
  void collect(plan::StreamId stream) { collectors_.try_emplace(stream, executor_.graph().stream(stream)); }

  Value constant(const ast::Expression& syntax, const Type& type, std::string_view what) const {
    return plan::ExpressionBinder(scope_, evaluator_).constant(syntax, type, what);
  }

  // Values are bound without their columns' constraints, so that a test can check that a row is rejected.
  ValueRows values_of(const ast::TestStep& step, const std::vector<Column>& columns) const {
    ValueRows rows;
    for (const auto& [where, values] : step.rows) {
      if (values.size() != columns.size()) {
        fail_at(where,
                fmt::format("this row has {}, for {}", counted(values.size(), "value"),
                            counted(columns.size(), "column")),
                "the order is " + joined(field_names({columns.begin(), columns.end()})));
      }
      std::vector<Value>& row = rows.emplace_back();
      for (const Column& column : columns)
        row.push_back(constant(values[row.size()], unconstrained(column).type,
                               fmt::format("column '{}'", column.name)));
    }
    return rows;
  }

  void send(const ast::TestStep& step) {
    const Executor::Port& port =
        executor_.port(executor_.plan().input_of(stream_of(step), step.stream.where));
    const std::vector<Column> columns = columns_in(step, port.layout);
    std::vector<std::byte> row(port.layout.size());
    const InputRow input{row.data()};
    Admission admission(executor_, port.id, {.name = "SEND", .layout = port.layout}, {});
    PublishAck ack;
    for (const std::vector<Value>& values : values_of(step, columns)) {
      port.layout.write_defaults(row.data());
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i].write(row.data(), values[i]);
      admission.run(executor_, {&input, 1}, {.is_live = true}, ack);
    }
  }

  void advance(const ast::TestStep& step) {
    const bool is_relative = step.action == Action::AdvanceBy;
    const Value value =
        constant(*step.time, is_relative ? Type::Interval : Type::Timestamp, "what follows ADVANCE");
    if (is_null(value)) fail_at(step.time->where, "the clock cannot go to NULL");
    if (is_relative && executor_.now() == kNoTime)
      fail_at(step.where, "the clock has not started", "SEND a row first, or ADVANCE TO a time");
    const Nanos time =
        is_relative ? shifted(executor_.now(), std::get<Nanos>(value)) : std::get<Nanos>(value);
    if (time < executor_.now())
      fail_at(step.time->where, "the clock never goes back", "it is at " + timestamp_text(executor_.now()));
    executor_.advance_to(time);
  }

  std::optional<std::string> take_input(const ast::TestStep& step) {
    if (std::exchange(has_finished_, step.action == Action::Finish))
      fail_at(step.where, "only EXPECT can follow FINISH");
    has_finished_ ? executor_.finish() : step.action == Action::Send ? send(step) : advance(step);
    for (auto& [stream, collector] : collectors_) {
      if (executor_.plan().streams[stream].role != Role::Faults) continue;
      if (const auto last_expect = last_expects_.find(stream);
          last_expect != last_expects_.end() && last_expect->second > &step)
        continue;
      const std::vector<const std::byte*> rows = collector.take();
      if (rows.empty()) continue;
      return fmt::format("{} went to {}, for which the test has no EXPECT\n    {}\n",
                         counted(rows.size(), "row"), executor_.plan().streams[stream].path,
                         json_row(collector.layout(), rows.front()));
    }
    return std::nullopt;
  }

  std::pair<const RowLayout&, std::vector<const std::byte*>> rows_for(const ast::TestStep& step) {
    if (const auto collector = collectors_.find(stream_of(step)); collector != collectors_.end())
      return {collector->second.layout(), collector->second.take()};
    const StoredTable& table =
        executor_.table(executor_.plan().table_at(joined(step.stream.parts, "."), step.stream.where));
    std::vector<Slot> slots;
    table.find_all(slots);
    std::vector<const std::byte*> rows;
    for (const Slot slot : slots) rows.push_back(table.row(slot));
    return {table.layout(), rows};
  }

  std::optional<std::string> check(const ast::TestStep& step) {
    const auto [layout, rows] = rows_for(step);
    const std::vector<Column> columns = columns_in(step, layout);
    const ValueRows expected = values_of(step, columns);
    ValueRows actual;
    for (const std::byte* row : rows) {
      std::vector<Value>& values = actual.emplace_back();
      for (const Column& column : columns) values.push_back(column.read(row));
    }
    const Schema schema(columns.begin(), columns.end());
    if (are_alike(schema, expected, actual)) return std::nullopt;
    return fmt::format("{} has other rows\n{}", step.stream.where.text(),
                       side_by_side(schema, expected, actual));
  }

  const ast::Test& test_;
  const plan::ConstantEvaluator evaluator_ = lower::evaluate_constant;
  Diagnostics diagnostics_;
  plan::ModuleFiles modules_;
  plan::Declarations declarations_{modules_, evaluator_, diagnostics_};
  plan::ModuleScope scope_;
  Executor executor_;
  std::map<plan::StreamId, RowCollector> collectors_;
  /// The last EXPECT for each stream. A bad row that no later EXPECT checks fails the test.
  std::map<plan::StreamId, const ast::TestStep*> last_expects_;
  bool has_finished_ = false;
};

}  // namespace

std::optional<std::string> failure_of_test(const plan::PlanRequest& request, FileSystem& files, Log& log) {
  return TestRun(request, files, log).failure();
}

}  // namespace weir::tools

// ORDER BY, LIMIT and OFFSET.
#include <algorithm>

#include "base/memory/give_back.hpp"
#include "operators/core/deadlines.hpp"
#include "operators/core/operator.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

class TopN : public Operator {
 protected:
  /// Ties stay in the order of arrival.
  struct NumberedRow {
    const std::byte* row;
    std::size_t number;
  };
  using Rows = std::vector<NumberedRow>;

  explicit TopN(const OperatorSetup& setup) : Operator(setup), top_n_(*node().as<plan::TopN>()) {
    const std::size_t first_key = input().columns().size() - top_n_.order.size();
    for (const SortOrder& order : top_n_.order) keys_.push_back({input()[first_key + keys_.size()], order});
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    emit_output(values);
    output_ = compile(code);
  }

  const plan::TopN& top_n() const { return top_n_; }
  const SortKeys& keys() const { return keys_; }
  /// How many rows in order are needed: those that OFFSET skips, and those within the LIMIT.
  std::int64_t rows_needed() const {
    return top_n_.limit ? shifted(top_n_.offset, *top_n_.limit) : kEndOfTime;
  }

  /// Moves the first `count` rows in order to the front, and returns them.
  std::span<const NumberedRow> sorted_front(Rows& rows, std::int64_t count) const {
    const auto end = rows.begin() + std::min(count, std::ssize(rows));
    std::partial_sort(rows.begin(), end, rows.end(), [&](const NumberedRow& a, const NumberedRow& b) {
      Budget::check();
      const std::int64_t sign = compare_rows(keys_, a.row, b.row);
      return sign != 0 ? sign < 0 : a.number < b.number;
    });
    return {rows.begin(), end};
  }

  /// `position` counts the rows in order, from 0.
  void publish_at(std::int64_t position, const std::byte* row) {
    if (position < top_n_.offset) return;
    const Arena::Scope scratch = scratch_of_row();
    publish_or_drop(output_.run(context(), &row), output_, row);
  }

 private:
  const plan::TopN& top_n_;
  SortKeys keys_;
  lower::Kernel output_;
};

// A window or a table publishes all its rows before this operator's turn, so no state lasts from one input
// step to the next.
class TopNOfStep final : public TopN {
 public:
  explicit TopNOfStep(const OperatorSetup& setup) : TopN(setup) {}

  void receive(const std::byte* row) override {
    if (rows_.empty()) wake();
    rows_.push_back({queued().keep(input(), row), rows_.size()});
  }

  void take_waiting_rows() override {
    Operator::take_waiting_rows();
    std::int64_t position = 0;
    for (const NumberedRow& chosen : sorted_front(rows_, rows_needed())) publish_at(position++, chosen.row);
    rows_.clear();
  }

  void release_buffers() override {
    Operator::release_buffers();
    give_back(rows_);
  }

 private:
  Rows rows_;
};

// Sorts the rows that are complete together, and counts rows over the whole run.
class TopNOfStream final : public TopN {
 public:
  explicit TopNOfStream(const OperatorSetup& setup)
      : TopN(setup), waiting_(top_n().completion, context(), setup.execution_context.scheduler, setup.rank) {}

  void receive(const std::byte* row) override {
    if (position_ == rows_needed()) return;
    if (!top_n().waits()) return publish_at(position_++, row);
    Rows& rows = hold(kept_row(input(), row, context().pool));
    // Under a LIMIT, the rows that can no longer be among the first are dropped, many at a time.
    constexpr std::int64_t kMinRowsDropped = 256;
    const std::int64_t needed = rows_needed() - position_;
    if (std::ssize(rows) / 2 - kMinRowsDropped < needed) return;
    sorted_front(rows, needed);
    release(std::span(rows).subspan(needed));
    rows.resize(needed);
  }

  void on_end_of_input() override { ask_for_last_turn(); }

  void on_timer() override {
    publish_due_rows(/*is_last_turn=*/false);
    if (is_last_turn(waiting_.next_due())) publish_due_rows(/*is_last_turn=*/true);
  }

  Nanos next_rows_due() const override { return std::min(waiting_.next_due(), last_turn_due()); }

  void save(const StateWriter& state) const override {
    state.add("position", {{"position", Type::Long}}).add(position_);
    StateRows rows = state.add("rows", input().schema());
    waiting_.for_each([&](const NumberedRow& each) { rows.add(RowPart(input(), each.row)); });
  }

  void restore(const StateReader& state) override {
    position_ = integer_at(state.rows("position").front(), 0);
    for (const StateRow& values : state.rows("rows")) {
      std::byte* const row = context().pool.allocate(input().size());
      keep_values(input(), values, row, context().pool);
      hold(row);
    }
  }

 private:
  Rows& hold(const std::byte* row) {
    const Nanos key = top_n().completion.key ? deadline_key(keys().front().column.place, row) : kNoTime;
    return waiting_.add(key, {row, arrivals_++});
  }

  void release(std::span<const NumberedRow> rows) {
    for (const NumberedRow& each : rows)
      release_row(input(), const_cast<std::byte*>(each.row), context().pool);
  }

  void publish_due_rows(bool is_last_turn) {
    for (Rows due; !(due = waiting_.take_due(is_last_turn)).empty(); release(due)) {
      for (const NumberedRow& chosen : sorted_front(due, rows_needed() - position_))
        publish_at(position_++, chosen.row);
    }
  }

  Deadlines<NumberedRow> waiting_;
  std::size_t arrivals_ = 0;
  /// How many rows have been published or skipped.
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_top_n(const OperatorSetup& setup) {
  if (setup.node.as<plan::TopN>()->scope == plan::TopN::Scope::Stream)
    return std::make_unique<TopNOfStream>(setup);
  return std::make_unique<TopNOfStep>(setup);
}

}  // namespace weir

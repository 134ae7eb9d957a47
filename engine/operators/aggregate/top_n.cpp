// ORDER BY, LIMIT and OFFSET over the rows that a window publishes as it closes.
#include <algorithm>

#include "base/memory/give_back.hpp"
#include "operators/core/operator.hpp"

namespace weir {
namespace {

// Applies ORDER BY and LIMIT. A window publishes all its rows before this operator's turn, so no state lasts
// from one input step to the next.
class TopN final : public Operator {
 public:
  explicit TopN(const OperatorSetup& setup) : Operator(setup), top_n_(*node().as<plan::TopN>()) {
    const std::size_t first_key = input().columns().size() - top_n_.order.size();
    for (const SortOrder& order : top_n_.order) keys_.push_back({input()[first_key + keys_.size()], order});
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    emit_output(values);
    output_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (rows_.empty()) wake();
    rows_.push_back({queued().keep(input(), row), rows_.size()});
  }

  void take_waiting_rows() override {
    Operator::take_waiting_rows();
    const auto begin = rows_.begin() + std::min(top_n_.offset, std::ssize(rows_));
    const auto end = begin + std::min(top_n_.limit.value_or(std::ssize(rows_)), rows_.end() - begin);
    std::partial_sort(rows_.begin(), end, rows_.end(), [&](const NumberedRow& a, const NumberedRow& b) {
      Budget::check();
      const std::int64_t sign = compare_rows(keys_, a.row, b.row);
      return sign != 0 ? sign < 0 : a.number < b.number;
    });
    for (const NumberedRow& chosen : std::span(begin, end)) {
      const Arena::Scope scratch = scratch_of_row();
      publish_or_drop(output_.run(context(), &chosen.row), output_, chosen.row);
    }
    rows_.clear();
  }

  void release_buffers() override {
    Operator::release_buffers();
    give_back(rows_);
  }

 private:
  struct NumberedRow {
    const std::byte* row;
    std::size_t number;
  };

  const plan::TopN& top_n_;
  SortKeys keys_;
  std::vector<NumberedRow> rows_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_top_n(const OperatorSetup& setup) { return std::make_unique<TopN>(setup); }

}  // namespace weir

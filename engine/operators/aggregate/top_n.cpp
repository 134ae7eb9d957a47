// ORDER BY, LIMIT and OFFSET over the rows that a window publishes as it closes.
#include <algorithm>

#include "operators/core/operator.hpp"

namespace weir {
namespace {

// A window publishes all its rows before this operator's turn, so no state lasts from one input to the next.
class Ranking final : public Operator {
 public:
  explicit Ranking(const OperatorSetup& setup) : Operator(setup), ranking_(*node().as<plan::TopN>()) {
    const std::size_t first_key = input().columns().size() - ranking_.order.size();
    for (const SortOrder& order : ranking_.order) keys_.push_back({input()[first_key + keys_.size()], order});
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
    const auto begin = rows_.begin() + std::min(ranking_.offset, std::ssize(rows_));
    const auto end = begin + std::min(ranking_.limit.value_or(std::ssize(rows_)), rows_.end() - begin);
    std::partial_sort(rows_.begin(), end, rows_.end(), [&](const Arrival& a, const Arrival& b) {
      Budget::check();
      const std::int64_t sign = compare_rows(keys_, a.row, b.row);
      return sign != 0 ? sign < 0 : a.number < b.number;
    });
    for (const Arrival& chosen : std::span(begin, end)) {
      const Arena::Scope scratch = scratch_of_row();
      conclude(output_.run(context(), &chosen.row), output_, chosen.row);
    }
    rows_.clear();
  }

 private:
  struct Arrival {
    const std::byte* row;
    std::size_t number;
  };

  const plan::TopN& ranking_;
  SortKeys keys_;
  std::vector<Arrival> rows_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_ranking(const OperatorSetup& setup) {
  return std::make_unique<Ranking>(setup);
}

}  // namespace weir

#include "operators/core/operator.hpp"

#include <ranges>
#include <set>

#include <fmt/core.h>

#include "base/memory/give_back.hpp"
#include "formats/value/value_text.hpp"
#include "operators/core/faults.hpp"

namespace weir {

Operator::Operator(const OperatorSetup& setup, Outlet::Validity validity)
    : context_(setup.execution_context.context),
      outlet_(setup.node, validity, setup.execution_context.scheduler),
      execution_context_(setup.execution_context),
      node_(setup.node),
      rank_(setup.rank),
      inputs_(setup.inputs),
      sources_(setup.sources),
      has_late_rows_(setup.has_late_rows) {
  output_.resize(outlet_.layout().size());
  add_inlet(*this);
  execution_context_.scheduler.register_operator(rank_, *this);
}

void Operator::take_waiting_rows() {
  for (Inlet& inlet : std::views::reverse(inlets_)) inlet.deliver(context_.arena);
}

void Operator::release_buffers() {
  for (Inlet& inlet : inlets_) give_back(inlet.waiting);
}

Nanos Operator::upstream_rows_due() const {
  Nanos earliest = kEndOfTime;
  std::set<const Operator*> seen;
  for (std::vector<const Operator*> left = sources_; !left.empty();) {
    const Operator* const source = left.back();
    left.pop_back();
    if (!seen.insert(source).second) continue;
    earliest = std::min(earliest, source->next_rows_due());
    left.insert(left.end(), source->sources_.begin(), source->sources_.end());
  }
  return earliest;
}

void Operator::ask_for_last_turn() {
  last_turn_due_ = std::min(context_.now, kEndOfTime - 1);
  set_timer(last_turn_due_);
}

bool Operator::is_last_turn(Nanos own_due) {
  if (last_turn_due_ == kEndOfTime || last_turn_due_ > context_.now) return false;
  last_turn_due_ = std::min(own_due, upstream_rows_due());
  if (last_turn_due_ != kEndOfTime) set_timer(last_turn_due_);
  return last_turn_due_ == kEndOfTime;
}

void Operator::leave_out(std::string_view why, const std::byte* row, Dropped dropped) {
  execution_context_.faults.count_left_out();
  fail(fmt::format("{}: {}", kRowIsLate, why), input(), row, dropped);
}

void Operator::leave_out_of_bucket(Nanos time, const std::byte* row) {
  leave_out(fmt::format("the results for {} have been given", timestamp_text(time)), row);
}

void Operator::emit_output(lower::Expressions& values) {
  values.filter(node_.condition);
  values.write_row(node_.outputs, outlet_.layout(), values.code().fixed(output_.data()));
}

void Operator::fail(std::string_view message, const RowLayout& layout, const std::byte* row,
                    Dropped dropped) {
  execution_context_.faults.row_error(rank_, node_.statement, message, layout, row, dropped);
}

}  // namespace weir

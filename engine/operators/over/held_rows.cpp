#include "operators/over/held_rows.hpp"

#include <algorithm>

#include "base/memory/give_back.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

std::vector<plan::Expr> values_to_hold(const plan::Node& node) {
  using Kind = plan::Expression::Kind;
  const plan::Over& over = *node.as<plan::Over>();
  std::vector<plan::Expr> values;
  const auto hold_leaf = [&](const plan::Expr& part) -> plan::Expr {
    if (part->kind == Kind::Input ||
        (part->kind == Kind::Result && !over.frames[over.results[part->index].frame].waits()))
      plan::intern(values, part);
    return nullptr;
  };
  for (const plan::Expr& use : concatenated(node.outputs, {node.condition})) {
    if (use) plan::rewritten(use, hold_leaf);
  }
  for (const plan::Frame& frame : over.frames) {
    if (!frame.waits()) continue;
    std::vector<plan::Expr> needed = concatenated(concatenated(frame.keys, frame.orders), {frame.counted});
    for (const plan::Aggregate& aggregate : frame.aggregates) needed.push_back(aggregate.argument);
    for (const plan::Expr& value : needed) {
      if (value) plan::intern(values, value);
    }
  }
  return values;
}

Schema results_of(const plan::Frame& frame) {
  const Field count{"count", Type::Long, true, std::int64_t{0}};
  Schema schema{{"status", Type::Long, true, std::int64_t{0}}};
  for (const plan::Aggregate& aggregate : frame.aggregates)
    schema.push_back(aggregate.kind == AggregateKind::Count ? count : Field{"result", aggregate.result});
  return schema;
}

}  // namespace

HeldRows::HeldRows(const plan::Node& node, Pool& pool)
    : over_(*node.as<plan::Over>()), pool_(pool), values_(values_to_hold(node)) {
  const Schema& inputs = node.inputs.front().schema;
  Schema schema;
  for (const plan::Expr& value : values_) {
    const bool is_input = value->kind == plan::Expression::Kind::Input;
    schema.push_back({is_input ? inputs[value->index].name : std::string(value->where.text()), value->type});
  }
  layout_ = RowLayout(schema, sizeof(Header));
  std::vector<Column> columns = layout_.columns();
  std::size_t size = layout_.size();
  for (const plan::Frame& frame : over_.frames) {
    starts_.push_back(size);
    results_.emplace_back();
    if (!frame.waits()) continue;
    waiting_frames_.push_back(results_.size() - 1);
    results_.back() = RowLayout(results_of(frame), size + sizeof(Link));
    columns = concatenated(std::move(columns), results_.back().columns());
    size = results_.back().size();
  }
  whole_ = RowLayout(std::move(columns), size);
}

const Column& HeldRows::column_of(const plan::Expr& value) const {
  return layout_[std::ranges::find_if(values_, std::bind_front(plan::same, value)) - values_.begin()];
}

lower::Scalar HeldRows::emit_value(lower::Emitter& code, ir::Address row, const plan::Expr& value) const {
  return code.load_column(row, column_of(value), nullable_if(value->may_be_null));
}

lower::Scalar HeldRows::emit_leaf(lower::Emitter& code, ir::Address row, const plan::Expression& leaf) const {
  const auto held = std::ranges::find_if(values_, [&](const plan::Expr& value) {
    return value->kind == leaf.kind && value->index == leaf.index;
  });
  if (held != values_.end())
    return code.load_column(row, layout_[held - values_.begin()], nullable_if(leaf.may_be_null));
  const auto [frame, aggregate] = over_.results[leaf.index];
  return code.load_column(row, results_[frame][1 + aggregate], nullable_if(leaf.may_be_null));
}

void HeldRows::copy_results(std::size_t frame, const std::byte* from, std::byte* to) const {
  copy_words(to + starts_[frame], from + starts_[frame], results_[frame].size() - starts_[frame]);
}

std::byte* HeldRows::append() {
  std::byte* const row = pool_.allocate(whole_.size());
  auto* const header = new (row) Header{ring_.older, &ring_, arrivals_++, 0};
  ring_.older = ring_.older->newer = header;
  return row;
}

std::byte* HeldRows::add(const std::byte* values) {
  std::byte* const row = append();
  copy_words(row + sizeof(Header), values + sizeof(Header), layout_.size() - sizeof(Header));
  keep_strings(layout_, row, pool_);
  for (const std::size_t frame : waiting_frames_) results_[frame].write_defaults(row);
  header_of(row).waits = waiting_frames_.size();
  return row;
}

void HeldRows::settle(std::size_t frame, std::byte* row, Status status) {
  if (status == Status::Failed) results_[frame].write_defaults(row);
  results_[frame][0].place.store(row, status);
  keep_strings(results_[frame], row, pool_);
  if (--header_of(row).waits == 0) settled_.push_back(row);
}

void HeldRows::release_settled(const std::function<void(const std::byte*)>& publish) {
  std::ranges::sort(settled_, {}, [](std::byte* row) { return header_of(row).number; });
  for (std::byte* const row : settled_) {
    Budget::check();
    const auto has_failed = [&](std::size_t frame) { return status(frame, row) == Status::Failed; };
    if (std::ranges::none_of(waiting_frames_, has_failed)) publish(row);
    const Header& header = header_of(row);
    header.older->newer = header.newer;
    header.newer->older = header.older;
    release_row(whole_, row, pool_);
  }
  settled_.clear();
}

void HeldRows::forget_all() {
  ring_.older = ring_.newer = &ring_;
  give_back(settled_);
}

void HeldRows::save(const StateWriter& state) const {
  StateRows rows = state.add("held", whole_.schema());
  for (const Header* row = ring_.newer; row != &ring_; row = row->newer)
    rows.add(RowPart(whole_, reinterpret_cast<const std::byte*>(row)));
}

std::vector<std::byte*> HeldRows::restore(const StateReader& state) {
  std::vector<std::byte*> rows;
  for (const StateRow& values : state.rows("held")) {
    std::byte* const row = rows.emplace_back(append());
    keep_values(whole_, values, row, pool_);
    header_of(row).waits = std::ranges::count_if(
        waiting_frames_, [&](std::size_t frame) { return status(frame, row) == Status::Waiting; });
  }
  return rows;
}

}  // namespace weir

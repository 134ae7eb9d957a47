#include "operators/pipeline/pipeline_row.hpp"

#include <algorithm>

#include "functions/catalog.hpp"
#include "lower/comparison.hpp"

namespace weir {

namespace {

using Parts = std::vector<std::size_t>;

// The parts whose NULL makes the value NULL.
Parts strict_parts(const plan::Expr& value, const Schema& schema) {
  if (const auto part = plan::part_read(value, plan::Expression::Kind::Input, schema)) return {*part};
  if (value->kind != plan::Expression::Kind::Call) return {};
  const bool is_intrinsic =
      value->is_call(Function::Helper) && std::holds_alternative<Intrinsic>(value->overload->body);
  const bool is_strict = value->function <= Function::Abs || value->function == Function::Not ||
                         value->function == Function::Cast || value->function == Function::Fit ||
                         lower::condition_of(value->function) || is_intrinsic;
  Parts parts;
  for (const plan::Expr& argument : value->arguments) {
    if (is_strict) std::ranges::copy(strict_parts(argument, schema), std::back_inserter(parts));
  }
  return parts;
}

}  // namespace

std::vector<std::size_t> parts_required_by(const plan::Expr& condition, const Schema& schema) {
  const std::vector<plan::Expr>& arguments = condition->arguments;
  if (condition->is_call(Function::Not) && arguments[0]->is_call(Function::IsNull))
    return strict_parts(arguments[0]->arguments[0], schema);
  if (!condition->is_call(Function::And) && !condition->is_call(Function::Or))
    return strict_parts(condition, schema);
  Parts parts = parts_required_by(arguments.front(), schema);
  for (const plan::Expr& argument : std::span(arguments).subspan(1)) {
    const Parts more = parts_required_by(argument, schema);
    if (condition->is_call(Function::And)) {
      parts.insert(parts.end(), more.begin(), more.end());
    } else {
      std::erase_if(parts, [&](std::size_t part) { return std::ranges::count(more, part) == 0; });
    }
  }
  return parts;
}

Cell Cell::of(lower::Scalar value) {
  value.members.clear();
  return loaded_by([value = std::move(value)] { return value; });
}

lower::Scalar Cell::value() const {
  lower::Scalar value = (*load)();
  if (is_not_null) value.null.reset();
  return value;
}

PipelineRow PipelineRow::in_memory(lower::Emitter& code, ir::Int row, const RowLayout& layout,
                                   Nullability nullability) {
  code.assume_invariant(row);
  PipelineRow whole{.memory = row};
  for (const Column& part : layout.parts()) {
    whole.cells.push_back(Cell::loaded_by([&code, row, type = part.type, place = part.place, nullability] {
      return code.load_column({row}, {{"", type}, place}, nullability);
    }));
  }
  return whole;
}

void PipelineRow::add(const lower::Scalar& value) {
  cells.push_back(Cell::of(value));
  for (const lower::Scalar& member : value.members) add(member);
}

PipelineRow PipelineRow::through(const plan::Edge& edge) const {
  PipelineRow seen;
  for (const std::size_t pick : edge.picks)
    seen.cells.push_back(pick == kGrouping ? Cell::of({Type::tuple({})}) : cells[pick]);
  return seen;
}

lower::Scalar PipelineRow::value_at(std::size_t part, const Type& type) const {
  lower::Scalar value = cells[part++].value();
  value.type = type;
  for (std::size_t i = 0; type == Type::Tuple && i < type.members().size();
       part += type.members()[i++].type.parts())
    value.members.push_back(value_at(part, type.members()[i].type));
  return value;
}

ir::Int PipelineRow::materialized(lower::Emitter& code, const RowLayout& layout,
                                  std::span<const std::size_t> picks) const {
  if (memory) return *memory;
  std::vector<bool> is_picked(cells.size());
  for (const std::size_t pick : picks) {
    if (pick != kGrouping) is_picked[pick] = true;
  }
  const ir::Int row = code.pointer(code.keep(std::vector<std::byte>(layout.size() + 1)).data());
  lower::RowWriter writer(code, layout, {row});
  for (std::size_t part = 0; part < cells.size(); ++part) {
    lower::Scalar value = is_picked[part] ? cells[part].value() : code.literal(layout.parts()[part].type, {});
    value.type = layout.parts()[part].type;
    writer.write_part(value);
  }
  return row;
}

}  // namespace weir

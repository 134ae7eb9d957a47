#include "operators/pattern/reads.hpp"

#include <utility>

namespace weir {

using lower::Scalar;
using Kind = plan::Expression::Kind;
using Of = plan::PatternRead::Of;

namespace {

bool depends_on_count(const plan::Aggregate& aggregate) {
  using enum AggregateKind;
  const AggregateKind kind = aggregate.kind;
  return kind != Min && kind != Max && kind != First && kind != Last && kind != Sum && kind != CountDistinct;
}

void append_number(std::string& out, std::int64_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void append_value(std::string& out, const Column& part, const std::byte* row) {
  out += part.place.is_null(row) ? '0' : '1';
  if (part.place.is_null(row)) return;
  if (!part.type.is_bytes()) {
    out.append(reinterpret_cast<const char*>(row) + part.place.offset, part.type.width());
    return;
  }
  const std::string_view text = part.place.load<Text>(row).view();
  append_number(out, std::ssize(text));
  out += text;
}

}  // namespace

PatternReads::PatternReads(const plan::RowPattern& pattern, const plan::PatternScope& scope,
                           const RowLayout& held, const lower::KeyLayout& keys, KernelContext& context,
                           ir::Backend& backend)
    : pattern_(pattern),
      scope_(scope),
      held_(held),
      keys_(keys),
      context_(context),
      absent_(held.size()),
      pointers_(kNavigations + scope.navigations.size(), absent_.data()),
      classifiers_(scope.navigations.size()) {
  held.write_defaults(absent_.data());
  for (const plan::PatternTotals& planned : scope.totals) {
    Totals& totals =
        totals_.emplace_back(lower::Aggregation(planned.aggregates, lower::Lifetime::Growing), blank_.size());
    blank_.resize(totals.offset + totals.aggregation.totals().size());
    totals.aggregation.totals().write_defaults(blank_.data() + totals.offset);
    lower::Emitter code;
    lower::Expressions values(code, supplier(code));
    const lower::AccumulatorTarget site = site_of(totals, code);
    totals.aggregation.emit_arguments(values, site.entry);
    totals.aggregation.emit_add(site);
    totals.may_fail = code.can_fail();
    totals.add = code.finish(backend);
  }
}

lower::AccumulatorTarget PatternReads::site_of(const Totals& totals, lower::Emitter& code) const {
  return {code, ir::Address{code.row(kState)} + totals.offset, code.fixed(totals.entry.data())};
}

lower::Supplier PatternReads::supplier(lower::Emitter& code) const {
  return [this, &code](const plan::Expression& part) {
    if (part.kind == Kind::Key) return keys_.emit_column(code, part.index, {code.row(kKey)});
    if (part.kind == Kind::RightInput)
      return code.load_column({code.row(kSourceRow)}, held_[part.index], Nullability::MaybeNull);
    return emit_read(code, part);
  };
}

Scalar PatternReads::emit_read(lower::Emitter& code, const plan::Expression& part) const {
  const auto [of, source, index] = scope_.reads[part.index];
  const auto is_zero = [&](ir::Int word) {
    return lower::NullFlag{code.compare(word, ir::Condition::Equal, code.constant(0))};
  };
  if (of == Of::Column)
    return code.load_column({code.row(kNavigations + source)}, held_[index], Nullability::MaybeNull);
  if (of == Of::MatchNumber) return code.load_value(Type::Long, code.fixed(&match_number_));
  if (of == Of::Classifier) {
    Scalar name = code.load_value(Type::String, code.fixed(&classifiers_[source]));
    name.null = is_zero(name.size);
    return name;
  }
  const lower::Aggregation& aggregation = totals_[source].aggregation;
  const lower::AccumulatorTarget site = site_of(totals_[source], code);
  if (!part.may_be_null) return aggregation.emit_result(site, index);
  // Unlike a group, a variable may have no row.
  Scalar result = code.variable(part.type);
  const ir::Label done = code.label();
  code.branch_if_null(is_zero(code.load(site.state + aggregation.rows().offset)), done);
  code.assign_with_null(result, aggregation.emit_result(site, index));
  code.bind(done);
  return result;
}

const std::string* PatternReads::add(std::size_t totals) const {
  const lower::Kernel& kernel = totals_[totals].add;
  const lower::Status status = run(kernel);
  return status == lower::Status::Done ? nullptr : &kernel.message_of(status);
}

void PatternReads::deepen_copy(std::byte* state) const {
  for (const Totals& totals : totals_) {
    keep_strings(totals.aggregation.totals(), state + totals.offset, context_.pool);
    for (const lower::Collection& values : totals.aggregation.collections()) {
      SortedRows::Tree& tree = values.in(state + totals.offset);
      SortedRows::for_each(std::exchange(tree, {}).root, [&](const SortedRows::Node& node) {
        values.rows->add(tree, node.row(), node.count, context_.pool);
        return true;
      });
    }
  }
}

void PatternReads::append_signature(std::string& out, std::byte* state) const {
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const lower::Aggregation& aggregation = totals_[i].aggregation;
    std::byte* const totals = state + totals_[i].offset;
    const bool counts = std::ranges::any_of(scope_.totals[i].aggregates, depends_on_count);
    const auto append_count = [&](std::int64_t count) {
      append_number(out, counts ? count : std::min<std::int64_t>(count, 1));
    };
    const auto rows = aggregation.rows().load<std::int64_t>(totals);
    append_count(rows);
    for (const Column& part : std::span(aggregation.totals().parts()).subspan(1))
      part.name == "nulls" ? append_count(rows - part.place.load<std::int64_t>(totals))
                           : append_value(out, part, totals);
    for (const lower::Collection& values : aggregation.collections()) {
      append_number(out, values.in(totals).nodes);
      SortedRows::for_each(values.in(totals).root, [&](const SortedRows::Node& node) {
        append_count(node.count);
        for (const Column& part : values.rows->layout().parts()) append_value(out, part, node.row());
        return true;
      });
    }
  }
}

void PatternReads::clear(std::size_t totals, std::byte* state) const {
  const lower::Aggregation& aggregation = totals_[totals].aggregation;
  const std::size_t offset = totals_[totals].offset;
  release_strings(aggregation.totals(), state + offset, context_.pool);
  for (const lower::Collection& values : aggregation.collections())
    values.rows->clear(values.in(state + offset), context_.pool);
  std::memcpy(state + offset, blank_.data() + offset, aggregation.totals().size());
}

}  // namespace weir

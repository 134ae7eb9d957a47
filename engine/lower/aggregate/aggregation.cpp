#include "lower/aggregate/aggregation.hpp"

#include "functions/aggregate/sliding_sum.hpp"

namespace weir::lower {
namespace {

std::unique_ptr<Accumulator> make_accumulator(AggregateKind family, const plan::Aggregate& aggregate,
                                              const Column& argument, Lifetime lifetime,
                                              AccumulatorSpace& space) {
  switch (family) {
    case AggregateKind::Sum: return make_sum(argument, lifetime, space);
    case AggregateKind::VarSamp:
    case AggregateKind::Skewness:
    case AggregateKind::Product:
    case AggregateKind::DecayedAverage: return make_summary(aggregate.kind, lifetime, space);
    case AggregateKind::Mode: return make_mode(argument, lifetime, space);
    case AggregateKind::CountDistinct: return make_distinct_words(space);
    case AggregateKind::QuantileDisc: return make_order_statistics(argument, space);
    case AggregateKind::Ema:
      return lifetime == Lifetime::Growing && aggregate.order.empty()
                 ? make_ema(argument, space)
                 : make_ordered_values(aggregate, argument, space);
    case AggregateKind::List: return make_ordered_values(aggregate, argument, space);
    default: return make_choice(aggregate, argument, lifetime, space);
  }
}

std::size_t entry_header_size(Lifetime lifetime) {
  if (lifetime == Lifetime::Sliding) return sizeof(FrameEntry);
  return lifetime == Lifetime::Changing ? sizeof(GroupEntry) : 0;
}

}  // namespace

Aggregation::Aggregation(const std::vector<plan::Aggregate>& aggregates, Lifetime lifetime,
                         WordSets word_sets, RowOrder order)
    : aggregates_(aggregates),
      lifetime_(lifetime),
      hashes_words_(word_sets == WordSets::Allowed && lifetime == Lifetime::Growing) {
  space_.order = order;
  for (const plan::Aggregate& aggregate : aggregates) {
    argument_of_.push_back(aggregate.argument
                               ? std::optional(plan::intern(argument_values_, aggregate.argument))
                               : std::nullopt);
  }
  Schema schema;
  for (const plan::Expr& value : argument_values_) {
    schema.push_back({std::string(value->where.text()), value->type, !value->may_be_null});
  }
  argument_layout_ = RowLayout(schema, entry_header_size(lifetime));
  space_.add_to_entry(argument_layout_.size());
  if (lifetime != Lifetime::Growing)
    space_.add_to_state(lifetime == Lifetime::Sliding ? sizeof(FrameChain) : sizeof(GroupHead));
  space_.add_total("rows", Type::Long, std::int64_t{0});

  arguments_.resize(schema.size());
  for (std::size_t i = 0; i < aggregates.size(); ++i) {
    if (!argument_of_[i]) continue;
    Argument& argument = arguments_[*argument_of_[i]];
    const Column& column = argument_layout_[*argument_of_[i]];
    if (!column.not_null && !argument.nulls)
      argument.nulls = space_.add_total("nulls", Type::Long, std::int64_t{0});
    if (aggregates[i].kind == AggregateKind::Count) continue;
    const AggregateKind family = family_of(aggregates[i]);
    std::unique_ptr<Accumulator>& accumulator = argument.accumulators[{family, aggregates[i].order}];
    if (!accumulator) accumulator = make_accumulator(family, aggregates[i], column, lifetime, space_);
  }
  totals_ = RowLayout(space_.totals, aligned_to(8, space_.state_size));
  own_times_ = RowLayout(space_.own_times, totals_.size());
}

AggregateKind Aggregation::family_of(const plan::Aggregate& aggregate) const {
  const AggregateKind kind = aggregate.kind;
  if (is_variance_or_stddev(kind) || is_bivariate(kind)) return AggregateKind::VarSamp;
  if (is_skewness_or_kurtosis(kind)) return AggregateKind::Skewness;
  if (kind == AggregateKind::CountDistinct && hashes_words_ && is_one_word(aggregate.argument->type))
    return kind;
  return kind == AggregateKind::Average ? AggregateKind::Sum
         : kind == AggregateKind::QuantileCont || kind == AggregateKind::CountDistinct ||
                 kind == AggregateKind::Mad
             ? AggregateKind::QuantileDisc
             : kind;
}

Aggregation::Arguments Aggregation::emit_arguments(Expressions& values) const {
  Arguments arguments;
  for (const plan::Expr& value : argument_values_) {
    arguments.push_back(values.code().settled(values.value_of(value)));
    if (!value->may_be_null) arguments.back().null.reset();
  }
  return arguments;
}

void Aggregation::emit_entry(Emitter& code, const Arguments& arguments, Address entry) const {
  RowWriter writer(code, argument_layout_, entry);
  for (const Scalar& argument : arguments) writer.write(argument);
}

Aggregation::Arguments Aggregation::loaded_arguments(const AccumulatorTarget& target) const {
  Arguments arguments;
  for (const Column& column : argument_layout_.columns())
    arguments.push_back(target.code.load_column(target.entry, column, nullable_if(!column.not_null)));
  return arguments;
}

ir::Int Aggregation::emit_count(const AccumulatorTarget& target, const Argument& argument) const {
  const ir::Int all = target.code.load(target.state + rows().offset);
  return argument.nulls
             ? target.code.binary(Op::Subtract, all, target.code.load(target.state + *argument.nulls))
             : all;
}

template <class Change>
Aggregation::Emptiness Aggregation::emit_change(const AccumulatorTarget& target, const Arguments& arguments,
                                                std::int64_t step, const Change& change) const {
  Emitter& code = target.code;
  Emptiness emptiness(arguments.size());
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    const Scalar& value = arguments[i];
    const auto change_accumulators = [&](Nullability input) {
      const bool taking_nulls = input == Nullability::MaybeNull;
      const Accumulator::Count earlier = [&] {
        return taking_nulls ? code.load(target.state + rows().offset) : emit_count(target, argument);
      };
      for (const auto& [kind, accumulator] : argument.accumulators) {
        if (accumulator->takes_nulls() == taking_nulls) change(*accumulator, value, earlier);
      }
    };
    change_accumulators(Nullability::MaybeNull);
    const ir::Label is_null = code.label();
    const auto is_empty = code.copy<ir::Int>(code.constant(0));
    code.branch_if_null(value.null, is_null);
    change_accumulators(Nullability::NotNull);
    if (!argument.nulls || !value.null) continue;
    emptiness[i] = NullFlag{is_empty};
    code.cold_block(is_null, [&] {
      code.assign(is_empty, code.compare(emit_count(target, argument), Condition::Equal, code.constant(0)));
      code.increase(target.state + *argument.nulls, step);
    });
  }
  code.increase(target.state + rows().offset, step);
  return emptiness;
}

Aggregation::Emptiness Aggregation::emit_add(const AccumulatorTarget& target,
                                             const Arguments& arguments) const {
  return emit_change(target, arguments, 1,
                     [&](const Accumulator& accumulator, const Scalar& value, const auto& earlier) {
                       accumulator.add(target, value, earlier);
                     });
}

void Aggregation::emit_remove(const AccumulatorTarget& target, std::optional<ir::Label> stale) const {
  emit_change(target, loaded_arguments(target), -1,
              [&](const Accumulator& accumulator, const Scalar& value, const auto& /*earlier*/) {
                accumulator.remove(target, value);
              });
  Emitter& code = target.code;
  for (const SumToRebuild& sum : sums_to_rebuild()) {
    const auto magnitude = code.load<ir::Float>(target.state + sum.offset + offsetof(SlidingSum, magnitude));
    const auto budget = code.load<ir::Float>(target.state + sum.offset + offsetof(SlidingSum, budget));
    const ir::Float max_budget =
        code.binary(Op::FloatMultiply, magnitude, code.float_constant(SlidingSum::kMaxBudgetRatio));
    code.branch_if(budget, Condition::Greater, max_budget, stale ? *stale : code.skip());
  }
}

template <class Change>
void Aggregation::emit_reordering(const AccumulatorTarget& target, const Change& change) const {
  const Arguments values = loaded_arguments(target);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ir::Label is_null = target.code.label();
    target.code.branch_if_null(values[i].null, is_null);
    for (const auto& [kind, accumulator] : arguments_[i].accumulators) {
      if (accumulator->follows_frame_order()) change(*accumulator, values[i]);
    }
    target.code.bind(is_null);
  }
}

void Aggregation::emit_take_back(const AccumulatorTarget& target) const {
  emit_reordering(target, [&](const Accumulator& accumulator, const Scalar& value) {
    accumulator.take_back(target, value);
  });
}

// No accumulator of a sliding frame asks for the count of earlier values.
void Aggregation::emit_put_back(const AccumulatorTarget& target) const {
  emit_reordering(target, [&](const Accumulator& accumulator, const Scalar& value) {
    accumulator.add(target, value, {});
  });
}

bool Aggregation::has_cheap_result(std::size_t index) const {
  const AggregateKind kind = aggregates_[index].kind;
  return kind == AggregateKind::Count ||
         ((kind == AggregateKind::First || kind == AggregateKind::Last) && aggregates_[index].order.empty());
}

Scalar Aggregation::emit_result(const AccumulatorTarget& target, std::size_t index,
                                const Emptiness& emptiness) const {
  Emitter& code = target.code;
  const plan::Aggregate& aggregate = aggregates_[index];
  if (!argument_of_[index]) return {Type::Long, code.load(target.state + rows().offset)};
  const Argument& argument = arguments_[*argument_of_[index]];
  const ir::Int count = emit_count(target, argument);
  if (aggregate.kind == AggregateKind::Count) return {Type::Long, count};
  const Accumulator& accumulator = *argument.accumulators.at({family_of(aggregate), aggregate.order});
  MaybeNull has_no_value;
  if (lifetime_ == Lifetime::Changing || (argument.nulls && !accumulator.takes_nulls())) {
    has_no_value = emptiness.empty() ? NullFlag{code.compare(count, Condition::Equal, code.constant(0))}
                                     : emptiness[*argument_of_[index]];
  }
  if (!accumulator.may_return_null())
    return code.unless_null(has_no_value, aggregate.result,
                            [&] { return accumulator.result(target, aggregate, count); });
  Scalar result = code.variable(aggregate.result);
  const ir::Label done = code.label();
  code.branch_if_null(has_no_value, done);
  code.assign_with_null(result, accumulator.result(target, aggregate, count));
  code.bind(done);
  return result;
}

}  // namespace weir::lower

// The accumulators that keep sorted copies of their values: for quantiles, mad, distinct counts, lists, and
// aggregates with an ORDER BY.
#include <cmath>
#include <limits>
#include <numeric>

#include "functions/helpers/lists.hpp"
#include "functions/helpers/numbers.hpp"
#include "lower/aggregate/accumulator.hpp"
#include "lower/aggregate/ema_seed.hpp"
#include "lower/lists.hpp"
#include "schema/packed_list.hpp"

namespace weir::lower {
namespace {

using Tree = SortedRows::Tree;
using Ties = SortedRows::Ties;

void add_row(const SortedRows* rows, Tree* tree, const std::byte* row, KernelContext* context) noexcept {
  rows->add(*tree, row, 1, context->pool);
}
template <SortedRows::Age kAge>
void remove_row(const SortedRows* rows, Tree* tree, const std::byte* row, KernelContext* context) noexcept {
  rows->remove(*tree, row, context->pool, kAge);
}

class SortedAccumulator : public Accumulator {
 public:
  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    change<add_row>(target, value);
  }
  void remove(const AccumulatorTarget& target, const Scalar& value) const override {
    change<remove_row<SortedRows::Age::Oldest>>(target, value);
  }

 protected:
  using KeysOf = std::function<SortKeys(const Column&)>;

  SortedAccumulator(const Type& type, const KeysOf& keys_of, Ties ties, AccumulatorSpace& space)
      : rows_(layout_for(type), keys_of(layout_for(type)[0]), ties), tree_(space.add_to_state(sizeof(Tree))) {
    space.collections.push_back({tree_, &rows_});
  }

  const Column& column() const { return rows_.layout()[0]; }
  ir::Int rows_in(Emitter& code) const { return code.constant(ir::to_word(&rows_)); }
  Address tree_in(const AccumulatorTarget& target) const { return target.state + tree_; }

  template <auto kChange, class... More>
  ir::Int change(const AccumulatorTarget& target, Scalar value, More... more) const {
    Emitter& code = target.code;
    const Address row = code.fixed(code.keep(std::vector<std::byte>(rows_.layout().size())).data());
    value.null.reset();
    RowWriter(code, rows_.layout(), row).write(value);
    return code.call<kChange>(rows_in(code), code.pointer_to(tree_in(target)), row.base, kContext, more...);
  }

 private:
  static RowLayout layout_for(const Type& type) { return RowLayout({{"value", type}}); }

  SortedRows rows_;
  std::size_t tree_;
};

// NaNs sort last. If there is one, every quantile is NaN.
const std::byte* row_at(const SortedRows& rows, const Tree& tree, double position) {
  const Column& value = rows.layout()[0];
  const std::byte* last = SortedRows::row_at(tree, tree.root->weight - 1);
  const bool has_nan = value.type == Type::Double && std::isnan(value.place.load<double>(last));
  return has_nan ? last : SortedRows::row_at(tree, static_cast<std::int64_t>(position));
}

const std::byte* discrete(const SortedRows* rows, const Tree* tree, double fraction) noexcept {
  const auto count = static_cast<double>(tree->root->weight);
  return row_at(*rows, *tree, std::max(1.0, count - std::floor(count - count * fraction)) - 1);
}

template <class T>
T interpolated(T low, T high, double share) {
  if (low == high) return low;
  if constexpr (std::is_integral_v<T>) {
    return low_half(low +
                    static_cast<Int128>(std::round(static_cast<long double>(Int128{high} - low) * share)));
  } else {
    return low * (1 - share) + high * share;
  }
}

template <class T>
T continuous(const SortedRows* rows, const Tree* tree, double fraction) noexcept {
  const double position = static_cast<double>(tree->root->weight - 1) * fraction;
  const double share = position - std::floor(position);
  const Place& place = rows->layout()[0].place;
  const auto low = place.load<T>(row_at(*rows, *tree, position));
  return interpolated(low, share == 0 ? low : place.load<T>(row_at(*rows, *tree, position + 1)), share);
}

// The values that are nearest to the median are neighbours in the tree, so a binary search finds them.
template <class T>
T median_deviation(const SortedRows* rows, const Tree* tree) noexcept {
  using Distance = std::conditional_t<std::is_integral_v<T>, Int128, T>;
  const T median = continuous<T>(rows, tree, 0.5);
  if (!std::isfinite(median)) return std::numeric_limits<T>::quiet_NaN();
  const auto above = [&](std::int64_t position) {
    return Distance{rows->layout()[0].place.load<T>(SortedRows::row_at(*tree, position))} - median;
  };
  const std::int64_t count = tree->root->weight;
  const std::int64_t nearest = (count + 1) / 2;
  std::int64_t first = 0;
  for (std::int64_t end = count - nearest; first < end;) {
    const std::int64_t middle = std::midpoint(first, end);
    if (-above(middle) > above(middle + nearest)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  const Distance low = std::max(above(first + nearest - 1), -above(first));
  if (count % 2 != 0) return static_cast<T>(low);
  // The next nearest value lies just before those, or just after them.
  const Distance high = first == 0                 ? above(nearest)
                        : first + nearest == count ? -above(first - 1)
                                                   : std::min(above(first + nearest), -above(first - 1));
  if constexpr (std::is_integral_v<T>) {
    return low_half(std::min<Int128>((low + high + 1) / 2, std::numeric_limits<T>::max()));
  } else {
    return interpolated(low, high, 0.5);
  }
}

// Distinct counts, quantiles and mad.
class OrderStatistics final : public SortedAccumulator {
 public:
  OrderStatistics(const Type& type, AccumulatorSpace& space)
      : SortedAccumulator(
            type, [](const Column& value) { return SortKeys{{value, {}}}; }, Ties::Counted, space) {}

  // 0 and -0 share a node, whose sign must not depend on which came first, so -0 is turned into 0.
  void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const override {
    Scalar plain = value;
    if (value.type == Type::Double)
      plain.real = target.code.binary(Op::FloatAdd, value.real, target.code.float_constant(0));
    SortedAccumulator::add(target, plain, earlier);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int /*count*/) const override {
    Emitter& code = target.code;
    if (aggregate.kind == AggregateKind::CountDistinct)
      return {Type::Long, code.load(tree_in(target) + offsetof(Tree, nodes))};
    const ir::Int tree = code.pointer_to(tree_in(target));
    if (aggregate.kind == AggregateKind::Mad && aggregate.result == Type::Double)
      return Scalar::of(code.call<median_deviation<double>>(rows_in(code), tree));
    if (aggregate.kind == AggregateKind::Mad)
      return {aggregate.result, code.call<median_deviation<Nanos>>(rows_in(code), tree)};
    const ir::Float fraction = code.float_constant(std::get<double>(aggregate.parameter));
    if (aggregate.kind == AggregateKind::QuantileDisc)
      return code.load_column({code.call<discrete>(rows_in(code), tree, fraction)}, column(),
                              Nullability::NotNull);
    if (aggregate.result == Type::Double)
      return Scalar::of(code.call<continuous<double>>(rows_in(code), tree, fraction));
    return {aggregate.result, code.call<continuous<Nanos>>(rows_in(code), tree, fraction)};
  }
};

// A row's sort keys are followed by x and alpha, and for a seeded ema by n and skip.
double ema_of(const SortedRows* rows, const Tree* tree) noexcept {
  const auto members = std::span(rows->layout()[0].members).subspan(rows->keys().size());
  const bool is_seeded = members.size() > 2;
  const std::byte* const any_row = tree->root->row();
  const std::int64_t seed_values = is_seeded ? members[2].place.load<std::int64_t>(any_row) : 1;
  std::int64_t position = is_seeded ? -members[3].place.load<std::int64_t>(any_row) : 0;
  double ema = 0;
  SortedRows::for_each(tree->root, [&](const SortedRows::Node& node) {
    ema = next_seeded_ema(ema, position++, members[0].place.load<double>(node.row()),
                          members[1].place.load<double>(node.row()), seed_values);
    return true;
  });
  return ema;
}

bool list_of(const SortedRows* rows, const Tree* tree, std::size_t count, const RowLayout* elements,
             KernelContext* context) noexcept {
  if (count * elements->size() > kMaxListBytes) return false;
  std::byte* const copies = context->arena.allocate(count * elements->size());
  const auto value = std::span(rows->layout()[0].members).last(1);
  std::size_t copied = 0;
  SortedRows::for_each(tree->root, [&](const SortedRows::Node& node) {
    copy_columns(value, node.row(), elements->columns(), copies + copied * elements->size());
    return ++copied < count;
  });
  return helpers::make_list(context, elements, copies, count);
}

// list, and an ema whose rows can be removed or that has an ORDER BY. Each stored row is a tuple of the sort
// keys and then the values.
class OrderedValues final : public SortedAccumulator {
 public:
  OrderedValues(const plan::Aggregate& aggregate, const Type& type, AccumulatorSpace& space)
      : SortedAccumulator(
            type, [&](const Column& tuple) { return sort_keys(aggregate, tuple); }, Ties::Kept, space) {}

  bool follows_frame_order() const override { return true; }
  void take_back(const AccumulatorTarget& target, const Scalar& value) const override {
    change<remove_row<SortedRows::Age::Newest>>(target, value);
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                ir::Int count) const override {
    Emitter& code = target.code;
    const ir::Int tree = code.pointer_to(tree_in(target));
    if (aggregate.kind == AggregateKind::Ema) return Scalar::of(code.call<ema_of>(rows_in(code), tree));
    if (const auto* max_count = std::get_if<std::int64_t>(&aggregate.parameter))
      count =
          code.select(count, Condition::Less, code.constant(*max_count), count, code.constant(*max_count));
    code.branch_unless(
        code.call<list_of>(rows_in(code), tree, count, element_layout(code, aggregate.result), kContext),
        code.failure(std::string(kListTooLarge)));
    return code.load_value(aggregate.result, Emitter::in_context(offsetof(KernelContext, text_result)));
  }
};

// Replaces the tree's only row with `row`, if that sorts first. Returns whether it has.
bool keep_if_best(const SortedRows* rows, Tree* tree, const std::byte* row, KernelContext* context,
                  bool wins_ties) noexcept {
  if (tree->root != nullptr && compare_rows(rows->keys(), row, tree->root->row()) >= (wins_ties ? 1 : 0))
    return false;
  rows->clear(*tree, context->pool);
  rows->add(*tree, row, 1, context->pool);
  return true;
}

// first or last with an ORDER BY, where no row is removed. The tree holds only the best row so far.
class GrowingBest final : public SortedAccumulator {
 public:
  GrowingBest(const plan::Aggregate& aggregate, const Type& type, AccumulatorSpace& space)
      : SortedAccumulator(
            type, [&](const Column& tuple) { return sort_keys(aggregate, tuple); }, Ties::Kept, space),
        is_last_(aggregate.kind == AggregateKind::Last),
        time_(space.add_own_time()) {}

  void add(const AccumulatorTarget& target, const Scalar& value, const Count& /*earlier*/) const override {
    Emitter& code = target.code;
    const auto [time, may_be_late] = target.own_time;
    const ir::Int wins_ties = may_be_late
                                  ? code.compare(time, is_last_ ? Condition::GreaterEqual : Condition::Less,
                                                 code.load(target.state + *time_))
                                  : code.constant(is_last_ ? 1 : 0);
    const ir::Int is_kept = change<keep_if_best>(target, value, wins_ties);
    if (!time_) return;
    const Address kept_time = target.state + *time_;
    code.store(kept_time,
               code.select(is_kept, Condition::Equal, code.constant(0), code.load(kept_time), time));
  }

  Scalar result(const AccumulatorTarget& target, const plan::Aggregate& /*aggregate*/,
                ir::Int /*count*/) const override {
    const Address node{target.code.load(tree_in(target) + offsetof(Tree, root))};
    return target.code.load_column(node + sizeof(SortedRows::Node), column(), Nullability::NotNull);
  }

 private:
  bool is_last_;
  std::optional<std::size_t> time_;
};

}  // namespace

std::unique_ptr<Accumulator> make_order_statistics(const Column& argument, AccumulatorSpace& space) {
  return std::make_unique<OrderStatistics>(argument.type, space);
}

std::unique_ptr<Accumulator> make_ordered_values(const plan::Aggregate& aggregate, const Column& argument,
                                                 AccumulatorSpace& space) {
  return std::make_unique<OrderedValues>(aggregate, argument.type, space);
}

std::unique_ptr<Accumulator> make_growing_best(const plan::Aggregate& aggregate, const Column& argument,
                                               AccumulatorSpace& space) {
  return std::make_unique<GrowingBest>(aggregate, argument.type, space);
}

}  // namespace weir::lower
